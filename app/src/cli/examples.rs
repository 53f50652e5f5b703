use anyhow::{Result, anyhow};
use serde_json::json;

use super::{Passed, terminal};
use crate::examples;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  clockscope examples key-press > mine.ron")]
pub struct Args {
    /// The example to print
    name: Option<String>,
    /// Print the list as JSON
    #[arg(long, conflicts_with = "name")]
    json: bool,
}

pub fn examples(args: &Args) -> Result<Passed> {
    let titles = examples::titles();
    match &args.name {
        Some(name) => {
            terminal::print(examples::find(name.trim_start_matches("example:")).map_err(|why| anyhow!(why))?.1)
        }
        None if args.json => terminal::print_json(
            &titles.iter().map(|(name, title)| json!({"name": name, "title": title})).collect::<Vec<_>>(),
        ),
        None => terminal::print(&titles.iter().map(|(name, title)| format!("{name:<19}{title}\n")).collect::<String>()),
    }?;
    Ok(true)
}
