//! oh-my-pi's recorded sessions, what it does unlike Pi, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_pi::{OMP, PI};
use session_core::agent::IdQuery;
use session_core::{Loss, Transcript};
use testkit::{Fixture, Scratch, fixtures, laws, model_view, outline};

const HEAD: &str = r#"{"type":"title","v":1,"title":"Cart"}
{"type":"session","version":3,"id":"s1","cwd":"/shop"}
{"type":"message","id":"a","parentId":null,"message":{"role":"user","content":"one"}}
"#;

fn read(scratch: &Scratch, more: &str) -> Transcript {
    scratch.write(".omp/agent/sessions/--shop--/any name.jsonl", [HEAD, more].concat());
    OMP.store.read(&scratch.env, &OMP.store.find(&scratch.env, IdQuery::Prefix("s1")).unwrap()[0]).unwrap()
}

#[test]
fn reads_every_fixture() {
    for fixture in fixtures(OMP.id) {
        insta::assert_snapshot!(fixture.name.as_str(), outline(&fixture.read(&OMP)));
        fixture.check_row(&OMP);
        fixture.check_sniffing(&OMP);
    }
}

#[test]
fn obeys_the_laws() {
    laws::check_all(&OMP, Scratch::new, &[]);
}

#[test]
fn clear_hides_all_before_it_and_a_context_edit_hides_nothing() {
    let more = r#"{"type":"reset_boundary","id":"b","parentId":"a"}
{"type":"message","id":"c","parentId":"b","message":{"role":"user","content":"two"}}
{"type":"context_edit","id":"d","parentId":"c","targetId":"c","replacement":null}"#;
    let transcript = read(&Scratch::new(), more);
    assert_eq!((model_view(&transcript.entries), transcript.turns().count()), (vec!["user: two".into()], 2));
    assert_eq!(transcript.title(), "Cart");
}

#[test]
fn a_large_image_is_loaded_from_its_blob() {
    let scratch = Scratch::new();
    scratch.write(".omp/agent/blobs/ab", "PNG");
    scratch.write(".omp/agent/other", "not an image");
    let image =
        |hash: &str| format!(r#"{{"type":"image","mimeType":"image/png","data":"blob:sha256:{hash}"}}"#);
    let images = ["ab", "cd", "../other"].map(image).join(",");
    let more = format!(
        r#"{{"type":"message","id":"b","parentId":"a","message":{{"role":"user","content":[{images}]}}}}"#
    );
    let transcript = read(&scratch, &more);
    assert_eq!(transcript.entries[1].parts()[0].as_media().unwrap().data, "UE5H");
    assert_eq!(transcript.report.count(Loss::MediaDropped), 2);
}

#[test]
fn in_a_shared_folder_each_agent_finds_its_own_sessions() {
    let scratch = Scratch::new();
    scratch.write("both/sessions/--shop--/omp.jsonl", HEAD);
    scratch.write("both/sessions/--shop--/pi.jsonl", HEAD.split_once('\n').unwrap().1.replace("s1", "s2"));
    let env = scratch.env.clone().with_var("PI_CODING_AGENT_DIR", "~/both");
    let ids = [OMP, PI].map(|agent| {
        agent
            .store
            .find(&env, IdQuery::All)
            .unwrap()
            .iter()
            .map(|each| each.id.to_string())
            .collect::<Vec<_>>()
    });
    assert_eq!(ids, [["s1"], ["s2"]]);
}

#[test]
fn deleting_takes_the_folder_of_its_sub_agents() {
    let fixture = Fixture::named(OMP.id, "tools");
    let scratch = fixture.scratch();
    scratch.write(fixture.locate(&OMP, &scratch).path.with_extension("").join("Scout.jsonl"), HEAD);
    assert_eq!(fixture.rename_and_delete(&OMP, &scratch), [""; 0]);
}

#[test]
fn the_window_is_the_one_declared_for_the_default_model() {
    let scratch = Scratch::new();
    scratch.write(".omp/agent/config.yml", "modelRoles:\n  default: own/m:high\n");
    scratch.write(
        ".omp/agent/models.yml",
        "providers:\n  own:\n    models:\n      - {id: m, contextWindow: 64000}\n",
    );
    assert_eq!(OMP.writer.unwrap().profile(&scratch.env, scratch.env.cwd()).window, 64_000);
}
