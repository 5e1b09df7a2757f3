//! Drives a real Chromium as a reader would, by its DevTools protocol over a pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    requests: u64,
    /// The protocol's name for the tab in use.
    tab: Option<Value>,
    events: Vec<Value>,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let is_root = Command::new("id").arg("-u").output().unwrap().stdout == b"0\n";
        // Chromium takes the pipe's two ends as its descriptors 3 and 4.
        let mut process = Command::new("sh")
            .args([
                "-c",
                r#"exec "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#,
            ])
            .args([
                "sh",
                "--headless",
                "--remote-debugging-pipe",
                "--disable-gpu",
                "--disable-sync",
            ])
            .args(["--disable-background-networking", "--disable-component-update"])
            .args(["--no-first-run", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"])
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        Self { process, replies, requests: 0, tab: None, events: Vec::new(), _profile: profile }
    }

    /// Opens the page in a fresh tab, as wide as a laptop's screen.
    pub fn open(&mut self, page: &Path, fragment: &str) {
        self.tab = None;
        let target = self.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        self.tab = Some(self.call("Target.attachToTarget", attach)["sessionId"].take());
        self.call("Page.enable", json!({}));
        self.call("Runtime.enable", json!({}));
        self.resize(1280);
        self.load(
            "Page.navigate",
            json!({ "url": format!("file://{}{fragment}", page.display()) }),
        );
    }

    pub fn reload_without_scripts(&mut self) {
        self.call("Emulation.setScriptExecutionDisabled", json!({ "value": true }));
        self.load("Page.reload", json!({}));
    }

    pub fn resize(&mut self, width: u32) {
        let size =
            json!({ "width": width, "height": 720, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", size);
    }

    /// The value of a JavaScript expression, in which `all(selector)` gives the elements in sight.
    pub fn eval(&mut self, expression: &str) -> Value {
        let expression = format!(
            "{{ const all = (it) => [...document.querySelectorAll(it)].filter((it) => it.checkVisibility());
                {expression} }}"
        );
        let request =
            json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut reply = self.call("Runtime.evaluate", request);
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply}");
        let thrown = self.events.iter().find(|it| it["method"] == "Runtime.exceptionThrown");
        assert_eq!(thrown, None);
        reply["result"]["value"].take()
    }

    /// Of the elements in sight, with their white space collapsed.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let texts =
            format!("all({selector:?}).map((it) => it.textContent.trim().replace(/\\s+/g, ' '))");
        serde_json::from_value(self.eval(&texts)).unwrap()
    }

    /// With the mouse, on the first such element in sight.
    pub fn click(&mut self, selector: &str) {
        let mut event = self.eval(&format!(
            "const [it] = all({selector:?});
             it.scrollIntoView({{ block: 'nearest' }});
             const box = it.getClientRects()[0];
             ({{ x: box.x + box.width / 2, y: box.y + box.height / 2, button: 'left', clickCount: 1 }})"
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            event["type"] = kind.into();
            self.call("Input.dispatchMouseEvent", event.clone());
        }
    }

    pub fn press(&mut self, key: &str) {
        let text = match key {
            "Enter" => "\r",
            "Escape" => "",
            character => character,
        };
        for kind in ["keyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({ "type": kind, "key": key, "text": text }));
        }
    }

    pub fn type_text(&mut self, text: &str) {
        text.chars().for_each(|character| self.press(&character.to_string()));
    }

    /// Back, or forward.
    pub fn go(&mut self, steps: i32) {
        self.eval(&format!(
            "new Promise((done) => {{ addEventListener('popstate', () => done()); history.go({steps}); }})"
        ));
    }

    fn load(&mut self, method: &str, parameters: Value) {
        self.events.clear();
        self.call(method, parameters);
        while !self.events.iter().any(|event| event["method"] == "Page.loadEventFired") {
            let event = self.receive();
            self.events.push(event);
        }
    }

    fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.requests += 1;
        let mut request = json!({ "id": self.requests, "method": method, "params": parameters });
        if let Some(tab) = &self.tab {
            request["sessionId"] = tab.clone();
        }
        // If it has gone, `receive` says so.
        let _ = self.process.stdin.as_ref().unwrap().write_all(format!("{request}\0").as_bytes());
        loop {
            let mut message = self.receive();
            if message["id"] == self.requests {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn receive(&mut self) -> Value {
        let mut message = Vec::new();
        self.replies.read_until(0, &mut message).unwrap();
        assert_eq!(message.pop(), Some(0), "put `chromium` on PATH, or name a browser in CHROMIUM");
        serde_json::from_slice(&message).unwrap()
    }
}

impl Drop for Browser {
    /// Waiting closes the pipe, which ends Chromium.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
