#![no_main]

hlslsmith_fuzz::campaign_target!(All);
