//! `merge`, and the Slurm job that ends in it.

use hlslsmith_triage::store::Folder;
use serde_json::json;

use crate::support::*;

#[test]
fn the_same_bug_is_joined_with_its_counts_added_and_merging_again_changes_nothing() {
    let project = Project::new();
    project.old_folder("a").copy_finding("a", MISCOMPILE, "b", "alike");
    project.copy_finding("a", MISCOMPILE, "b", "other");
    project.edit_finding("b", "other", |f| f["trigger"] = json!(["binary(/) int scalar *"]));
    project.run("merge a b --out all").exits(0);
    let findings = project.findings("all");
    assert_eq!(findings.len(), 4);
    assert_eq!((&findings[MISCOMPILE]["hits"], &findings["other"]["hits"]), (&json!(4), &json!(2)));
    assert_mentions(&project.read("all/report.html"), &[MISCOMPILE, "other"]);

    let before = project.snapshot("all");
    project.run("merge b a all b --out all").exits(0);
    assert_eq!(project.snapshot("all"), before);

    project.edit_finding("b", "alike", |finding| finding["hits"]["later/alike"] = json!(5));
    project.run("merge b --out all").exits(0);
    assert_eq!(project.findings("all")[MISCOMPILE]["hits"], 9);
}

#[test]
fn an_unreduced_failure_joins_a_reduced_one_only_when_its_reduction_says_so() {
    let project = Project::new();
    project.old_folder("reduced");
    for (id, raw) in [(CRASH, "crash"), (MISCOMPILE, "miscompile")] {
        project.copy_finding("reduced", id, "raw", raw).edit_finding("raw", raw, |finding| {
            (finding["reduced"], finding["trigger"]) = (json!(false), json!([]));
        });
    }
    project.run("merge raw reduced --out all").exits(0);
    let findings = project.findings("all");
    assert!(["crash", CRASH, "miscompile", MISCOMPILE].iter().all(|&id| findings.contains_key(id)));

    // The source then learns that its two are one.
    project.edit_finding("reduced", MISCOMPILE, |finding| {
        finding["also_known_as"] = json!(["miscompile"]);
        finding["hits"]["10ee955d9894/miscompile"] = json!(2);
    });
    project.run("merge reduced --out all").exits(0);
    let findings = project.findings("all");
    assert_eq!((findings.len(), &findings[MISCOMPILE]["hits"]), (4, &json!(4)));
}

#[test]
fn the_latest_news_of_a_bug_wins_in_either_order() {
    // Each life is a status, when the bug was found, and when it was last fixed or came back.
    for (first, second, expected) in [
        (("new", 1, None), ("reported", 1, None), "reported"),
        (("reported", 1, None), ("fixed", 1, Some(5)), "fixed"),
        (("fixed", 1, Some(5)), ("back-again", 1, Some(6)), "back-again"),
        (("fixed", 1, Some(7)), ("back-again", 1, Some(6)), "fixed"),
        (("fixed", 1, Some(5)), ("new", 3, None), "fixed"),
        (("fixed", 1, Some(5)), ("new", 8, None), "back-again"),
    ] {
        let project = Project::new();
        project.old_folder("old");
        for (name, (status, found, turned)) in [("a", first), ("b", second)] {
            project.copy_finding("old", CRASH, name, name).edit_finding(name, name, |f| {
                (f["status"], f["found"], f["turned"]) =
                    (json!(status), json!(found), json!(turned));
            });
        }
        for (sources, id) in [("a b a", "a"), ("b a b", "b")] {
            project.run(&format!("merge {sources} --out all-{id}")).exits(0);
            let findings = project.findings(&format!("all-{id}"));
            assert_eq!(findings[id]["status"], expected, "{first:?} {second:?} {sources}");
        }
    }
}

#[test]
fn the_tasks_of_the_slurm_job_share_a_seed_and_merge_into_one_report() {
    let project = Project::new();
    project.wrapper("crashy", "glslang", CRASHES).write("a.test", product());
    // The second is a task of the array that is run again alone.
    for (first, last, task) in [("0", "2", "0"), ("1", "1", "1")] {
        let mut job = project.program(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/hunt.sbatch"));
        job.env("HLSLSMITH", env!("CARGO_BIN_EXE_hlslsmith"));
        for (name, value) in
            [("JOB_ID", "1"), ("TASK_MIN", first), ("TASK_MAX", last), ("TASK_ID", task)]
        {
            job.env(format!("SLURM_ARRAY_{name}"), value);
        }
        let arguments = "out --programs 1 --no-reduce --like a.test --compiler crashy --device cpu";
        Ran::of(job.args(arguments.split(' '))).exits(0);
    }
    let hunts = Folder::open(&project.path("out/merged")).unwrap().hunts().unwrap().sound;
    let mut shards: Vec<_> = hunts.iter().map(|hunt| (hunt.shard.as_str(), hunt.seed)).collect();
    shards.sort();
    assert_eq!(shards, [("1/3", 1 << 32), ("2/3", 1 << 32)]);
    let findings = project.findings("out/merged");
    assert_eq!(findings.len(), 1);
    assert_mentions(&project.read("out/merged/report.html"), &[findings.keys().next().unwrap()]);
}
