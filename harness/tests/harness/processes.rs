use std::{
    fs,
    process::{Command, Stdio},
    time::Duration,
};

use hlslsmith_harness::process::{self, Activity, Ending, Finished, Limits};

fn shell(script: &str, limits: Limits, activity: &Activity) -> Finished {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    process::run(command, limits, activity).unwrap()
}

fn quick(script: &str) -> Finished {
    shell(script, Limits::with_cpu(Duration::from_millis(200)), &Activity::Setup)
}

fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let looks = (0..3000).find_map(|_| {
        std::thread::sleep(Duration::from_millis(20));
        look()
    });
    looks.unwrap_or_else(|| panic!("never happened: {what}"))
}

pub fn wait_until_gone(id: &str) {
    let stat = format!("/proc/{}/stat", id.trim());
    let is_gone = || fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z "));
    eventually("the process ends", || is_gone().then_some(()));
}

pub fn send(signal: &str, id: u32) {
    assert!(quick(&format!("kill -{signal} {id}")).succeeded());
}

#[test]
fn gives_status_and_output() {
    let finished = quick("echo out; echo err >&2; exit 3");
    assert_eq!(finished.ending, Ending::Exited(3));
    assert_eq!((&*finished.stdout, &*finished.stderr), ("out\n", "err\n"));
    assert_eq!(quick("kill -SEGV $$").ending.to_string(), "SIGSEGV");
}

#[test]
fn names_a_missing_program() {
    let error = process::run(Command::new("/no/such/dxc"), Limits::default(), &Activity::Setup);
    assert!(error.unwrap_err().to_string().starts_with("cannot run /no/such/dxc: "));
}

#[test]
fn a_spinning_grandchild_is_a_hang_and_is_heard_and_charged() {
    let activity = Activity::Compile("spinner".into());
    let limits =
        Limits { cpu: Duration::from_millis(200), asleep: Duration::MAX, ..Limits::default() };
    let script = "(trap 'echo in pass X >&2; exit' XCPU; while :; do :; done); true";
    let finished = shell(script, limits, &activity);
    assert_eq!(finished.ending, Ending::Hung);
    assert!(finished.stderr.contains("in pass X"));
    assert!(process::cpu_by_activity()[&activity] >= limits.cpu);
}

#[test]
fn sleep_counts_toward_its_own_limit_only() {
    assert_eq!(quick("sleep 1000").ending, Ending::Hung);
    let patient = Limits { cpu: Duration::from_millis(200), ..Limits::default() };
    assert!(shell("sleep 0.8", patient, &Activity::Setup).succeeded());
}

#[test]
fn a_flood_keeps_its_beginning_and_end() {
    let script = "(echo first; head -c 5000000 /dev/zero; echo last) >&2";
    let log = shell(script, Limits::default(), &Activity::Setup).stderr;
    assert!(log.starts_with("first") && log.ends_with("last\n") && log.len() < 300_000);
}

#[test]
fn memory_and_core_dumps_are_limited() {
    let limits = Limits { memory: 64 << 20, ..Limits::default() };
    assert_eq!(shell("ulimit -d; ulimit -c", limits, &Activity::Setup).stdout, "65536\n0\n");
}

#[test]
fn a_command_leaves_no_grandchild() {
    wait_until_gone(&quick("sleep 1000 & echo $!").stdout);
}

#[test]
fn a_signalled_parent_leaves_no_grandchild() {
    for (signal, said) in [("INT", "Err(Interrupted)"), ("TERM", "Err(Interrupted)"), ("KILL", "")]
    {
        let file = tempfile::NamedTempFile::new().unwrap();
        let parent = Command::new(crate::WORKER)
            .args(["supervise", "sleep 1000 & echo $! > \"$ID_FILE\"; wait"])
            .env("ID_FILE", file.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let read_id = || fs::read_to_string(&file).ok().filter(|id| id.ends_with('\n'));
        let grandchild = eventually("the grandchild starts", read_id);
        send(signal, parent.id());
        assert_eq!(parent.wait_with_output().unwrap().stdout, said.as_bytes());
        wait_until_gone(&grandchild);
    }
}
