//! The page as HTML. The template escapes every value; only our own style and script are not.

use std::time::{Duration, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use sha2::{Digest, Sha256};

const TEMPLATE: &str = concat!(
    include_str!("templates/parts.html"),
    include_str!("templates/summary.html"),
    include_str!("templates/finding.html"),
    include_str!("templates/progress.html"),
    include_str!("templates/features.html"),
    include_str!("templates/page.html"),
);
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("scripts/address.js"),
    include_str!("scripts/highlight.js"),
    include_str!("scripts/list.js"),
    include_str!("scripts/main.js"),
);

pub fn html(page: &impl Serialize) -> String {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_global("style", include_str!("page.css"));
    environment.add_global("script", SCRIPT);
    // The page's policy lets no other script run.
    environment.add_global("script_hash", BASE64_STANDARD.encode(Sha256::digest(SCRIPT)));
    environment.add_filter("grouped", |number: f64| grouped(number as u64));
    environment.add_filter("moment", moment);
    environment.add_filter("duration", duration);
    environment.add_filter("url", url);
    // The name's extension is what turns escaping on.
    environment
        .render_named_str("page.html", TEMPLATE, Serde(page))
        .expect("the template uses only what `Page` has")
}

fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

fn moment(seconds: f64) -> String {
    const END_OF_YEAR_9999: u64 = 253_402_300_799;
    let time = UNIX_EPOCH + Duration::from_secs((seconds as u64).min(END_OF_YEAR_9999));
    let text = humantime::format_rfc3339_seconds(time).to_string();
    format!("{} {} UTC", &text[..10], &text[11..16])
}

fn duration(seconds: f64) -> String {
    match seconds as u64 {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min", seconds / 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// As one segment of a path, or one value in the address.
fn url(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, ESCAPED).to_string()
}
