//! txcript's counterparts of `segue list`, `segue search` and `segue convert`.

use rayon::prelude::*;
use txcript::local;
use txcript::search::{self, Origin, Query};

type Outcome = Result<Vec<String>, Box<dyn std::error::Error>>;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let lines = match &arguments[..] {
        [verb] if verb == "list" => list(),
        [verb, word] if verb == "search" => find(word),
        [verb, id, from, to] if verb == "convert" => convert(id, from, to),
        _ => Err("give `list`, `search WORD` or `convert ID FROM TO`".into()),
    }?;
    println!("{}", lines.join("\n"));
    Ok(())
}

fn list() -> Outcome {
    let metas = local::discover().into_iter().map(|session| session.meta);
    Ok(metas.map(|meta| format!("{}\t{}", meta.id, meta.title.unwrap_or_default())).collect())
}

/// On every core, and in tool output too, as segue does.
fn find(word: &str) -> Outcome {
    let mut query = Query::substring(word);
    query.origins.push(Origin::ToolResult);
    let sessions = local::discover();
    let hits = sessions.par_iter().filter(|session| match session.read() {
        Ok(transcript) => !search::search(&transcript, &query).is_empty(),
        Err(_) => false,
    });
    Ok(hits.map(|session| session.meta.id.clone()).collect())
}

fn convert(id: &str, from: &str, to: &str) -> Outcome {
    let mut sessions = local::discover_harness(from.parse()?)?.into_iter();
    let mut copy = sessions.find(|session| session.meta.id == id).ok_or("no session has that id")?.read()?;
    copy.meta.id = uuid::Uuid::now_v7().into();
    Ok(vec![local::write(to.parse()?, &copy, None)?.id.to_string()])
}
