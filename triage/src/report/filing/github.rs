//! The three requests that filing makes of GitHub's REST API, within its rate limits.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use hlslsmith_harness::process::interrupted;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ureq::http::{HeaderMap, Request, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};

use super::{Error, Tracker};
use crate::report::draft::Draft;
use crate::report::text::clipped;

const DEFAULT_API: &str = "https://api.github.com";
const ATTEMPTS: u32 = 5;
const LONGEST_WAIT: Duration = Duration::from_secs(3700);
const AFTER_WRITE: Duration = Duration::from_secs(1);
/// Thirty searches are allowed in a minute.
const BETWEEN_SEARCHES: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Issue {
    pub html_url: String,
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub state: String,
    #[serde(default, skip_serializing)]
    pub(super) body: Option<String>,
    #[serde(default, skip_serializing)]
    pull_request: Option<serde_json::Value>,
}

#[derive(Deserialize)]
pub(super) struct Found {
    #[serde(rename = "items")]
    pub issues: Vec<Issue>,
    #[serde(default, rename = "incomplete_results")]
    pub is_partial: bool,
}

/// Has no `Debug`, so that the token cannot be printed by accident.
pub struct GitHub {
    agent: ureq::Agent,
    api: String,
    token: Option<String>,
    /// How long to wait before the next request.
    owed: Duration,
    pub(super) sleep: Box<dyn Fn(Duration) + Send>,
}

impl GitHub {
    /// With the token in `GITHUB_TOKEN`, if there is one. Nothing is sent yet.
    pub fn from_environment(api: Option<&str>) -> Result<Self, Error> {
        Self::new(api.unwrap_or(DEFAULT_API), &std::env::var("GITHUB_TOKEN").unwrap_or_default())
    }

    pub(super) fn new(api: &str, token: &str) -> Result<Self, Error> {
        let api = api.trim().trim_end_matches('/');
        let uri: Uri = api.parse().map_err(|_| Error::Address)?;
        let is_local = matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
        if !matches!((uri.scheme_str(), is_local), (Some("https"), _) | (Some("http"), true)) {
            return Err(Error::Address);
        }
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        // A company's own server is signed by an authority that only the system knows.
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        let config = ureq::Agent::config_builder()
            .tls_config(tls.unversioned_rustls_crypto_provider(provider).build())
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
            .user_agent(concat!("hlslsmith/", env!("CARGO_PKG_VERSION")))
            .timeout_global(Some(Duration::from_secs(60)))
            .http_status_as_error(false)
            // A renamed repository redirects, and might lead to a tracker with stricter rules.
            .max_redirects(0);
        let token = Some(token.trim().to_owned()).filter(|token| !token.is_empty());
        Ok(Self {
            agent: config.build().into(),
            api: api.into(),
            token,
            owed: Duration::ZERO,
            sleep: Box::new(sleep),
        })
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    /// Open and closed issues, the newest first. Unlike a search, this shows a new one at once.
    pub(super) fn newest_issues(
        &mut self,
        tracker: &Tracker,
        pages: usize,
    ) -> Result<Found, Error> {
        let mut issues = Vec::new();
        let mut url = format!(
            "{}/repos/{tracker}/issues?state=all&sort=created&direction=desc&per_page=100",
            self.api
        );
        for _ in 0..pages {
            let (page, headers): (Vec<Issue>, _) = self.request(&url, None)?;
            issues.extend(page.into_iter().filter(|issue| issue.pull_request.is_none()));
            match next_page(&headers) {
                None => return Ok(Found { issues, is_partial: false }),
                Some(next) if next.starts_with(&format!("{}/", self.api)) => url = next.into(),
                Some(_) => {
                    return Err(self.failure(
                        "its next page is on another server, which will not get the token",
                    ));
                }
            }
        }
        Ok(Found { issues, is_partial: true })
    }

    /// Open and closed issues with all the `words`, which must be alphanumeric.
    pub(super) fn search(&mut self, tracker: &Tracker, words: &[&str]) -> Result<Found, Error> {
        let url = format!(
            "{}/search/issues?per_page=5&q=repo:{tracker}+is:issue+{}",
            self.api,
            words.join("+")
        );
        let found = self.request(&url, None);
        self.owed = self.owed.max(BETWEEN_SEARCHES);
        Ok(found?.0)
    }

    pub(super) fn create(&mut self, tracker: &Tracker, draft: &Draft) -> Result<Issue, Error> {
        let body = serde_json::to_string(draft).expect("a draft is strings");
        let created = self.request(&format!("{}/repos/{tracker}/issues", self.api), Some(&body));
        self.owed = self.owed.max(AFTER_WRITE);
        Ok(created?.0)
    }

    /// Only a refusal for the rate is tried again. After any other failure the issue may exist.
    fn request<T: DeserializeOwned>(
        &mut self,
        url: &str,
        body: Option<&str>,
    ) -> Result<(T, HeaderMap), Error> {
        for attempt in 0..ATTEMPTS {
            self.wait()?;
            let (head, text) = self
                .exchange(url, body)
                .map_err(|error| self.failure(&error.to_string()))?
                .into_parts();
            let asked = asked_wait(&head.headers);
            self.owed = asked.unwrap_or_default();
            match head.status.as_u16() {
                200..300 => {
                    let answer = serde_json::from_str(&text);
                    return Ok((
                        answer.map_err(|error| {
                            self.failure(&format!("its answer is not GitHub's: {error}"))
                        })?,
                        head.headers,
                    ));
                }
                status @ (403 | 429)
                    if asked.is_some() || status == 429 || text.contains("rate limit") =>
                {
                    self.owed = asked.unwrap_or(Duration::from_secs(60 << attempt));
                }
                status => {
                    return Err(self.failure(&format!("status {status}{}: {text}", remedy(status))));
                }
            }
        }
        Err(self.failure("the rate limit did not lift; try again later"))
    }

    fn wait(&mut self) -> Result<(), Error> {
        let owed = std::mem::take(&mut self.owed);
        if owed > LONGEST_WAIT {
            return Err(self.failure(&format!(
                "the rate limit lifts in {} s; try again then",
                owed.as_secs()
            )));
        }
        (self.sleep)(owed);
        if interrupted() { Err(Error::Interrupted) } else { Ok(()) }
    }

    fn exchange(&self, url: &str, body: Option<&str>) -> Result<Response<String>, ureq::Error> {
        let mut request = Request::get(url)
            .header("accept", "application/vnd.github+json")
            .header("x-github-api-version", "2022-11-28");
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let response = match body {
            Some(body) => self.agent.run(
                request.method("POST").header("content-type", "application/json").body(body)?,
            )?,
            None => self.agent.run(request.body(())?)?,
        };
        let (head, mut body) = response.into_parts();
        // A page of a hundred long issues is more than the default limit.
        Ok(Response::from_parts(head, body.with_config().limit(64 << 20).read_to_string()?))
    }

    /// A server may quote the request, and with it the token.
    fn failure(&self, cause: &str) -> Error {
        let cause =
            self.token.as_ref().map_or(cause.into(), |token| cause.replace(token, "[token]"));
        Error::Request(clipped(&cause, 500))
    }
}

fn remedy(status: u16) -> &'static str {
    match status {
        300..=399 => " (the repository has moved: give its new name)",
        401 | 403 => " (check that GITHUB_TOKEN is valid and may write issues)",
        404 | 410 => " (check the repository's name, and that it has issues)",
        _ => "",
    }
}

fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let number = |name| headers.get(name)?.to_str().ok()?.parse::<u64>().ok();
    let until_reset = || {
        let now = SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs();
        let reset =
            number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0))?;
        Some(reset.saturating_sub(now).saturating_add(1))
    };
    number("retry-after").or_else(until_reset).map(Duration::from_secs)
}

fn next_page(headers: &HeaderMap) -> Option<&str> {
    let link = headers
        .get("link")?
        .to_str()
        .ok()?
        .split('<')
        .find(|link| link.contains("rel=\"next\""))?;
    Some(link.split_once('>')?.0)
}

fn sleep(total: Duration) {
    const STEP: Duration = Duration::from_millis(100);
    (0..total.as_millis().div_ceil(STEP.as_millis()))
        .take_while(|_| !interrupted())
        .for_each(|_| std::thread::sleep(STEP));
}
