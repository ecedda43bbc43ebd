//! The ID in a post's URL or a Discord mention. Nothing is fetched.

use rimeid::{Encoding, Layout};

use super::{AnyId, Invalid, Parser, Value, by_shape};
use crate::input::shape::shapes;

/// `<@ID>`, `<@!ID>`, `<@&ID>`, `<#ID>`, `<:emoji:ID>`, `<a:emoji:ID>` or `</command:ID>`.
pub fn mention(text: &str) -> Option<Value> {
    let inner =
        text.trim_matches(['"', '\'', ',', ';', '.', '\\']).strip_prefix('<')?.strip_suffix('>')?;
    let (mark, digits) = inner.split_at(inner.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let is_named =
        mark.ends_with(':') && [":", "a:", "/"].iter().any(|start| mark.starts_with(start));
    let raw = digits.parse().ok().filter(|_| is_named || ["@", "@!", "@&", "#"].contains(&mark))?;
    Some(Value::Number(raw, Some(&Layout::DISCORD)))
}

/// A post's ID on a social network, or else the only ID in the path, or else the only one after it.
/// Twitter's and Discord's hosts also tell the layout.
pub fn url(url: &str, parser: &Parser) -> Result<AnyId, Invalid> {
    let address = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (address, query) = address.split_once(['?', '#']).unwrap_or((address, ""));
    let lower = address.to_ascii_lowercase();
    let parts: Vec<_> = lower.split('/').filter(|part| !part.is_empty()).collect();
    let Some((host, path)) = parts.split_first().filter(|_| !url.contains(char::is_whitespace))
    else {
        return Err("this is neither an ID nor a URL".into());
    };
    let is = |site: &str| {
        host.strip_suffix(site).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'))
    };
    let layout = match () {
        () if is("twitter.com") || is("x.com") => Some(&Layout::TWITTER),
        () if is("discord.com") || is("discordapp.com") => Some(&Layout::DISCORD),
        () => None,
    };

    let is_discord = layout == Some(&Layout::DISCORD);
    let post = match (path.windows(2).find(|pair| matches!(pair[0], "status" | "statuses")), path) {
        (Some(pair), _) => Some(pair[1]),
        (None, ["channels", .., last]) if is_discord => Some(*last),
        (None, [handle, post]) if handle.starts_with('@') => Some(*post),
        _ => parser.ids(address).last().filter(|_| is_discord),
    };
    let post =
        post.and_then(|post| by_shape(post.trim_end_matches(".json"), Encoding::Decimal).ok());
    // A number that reads as a time is the ID only for want of another.
    let mut places = [address, query].map(|part| parser.ids(part).collect::<Vec<_>>()).to_vec();
    places.push(shapes(url, parser.encoding).collect());
    let mut id = match (post, places.iter().find(|ids| !ids.is_empty())) {
        (Some(post), _) => post.into(),
        (None, Some(ids)) if ids.iter().all(|id| *id == ids[0]) => parser.unwrap(ids[0])?,
        (None, Some(ids)) => {
            let why = format!("this URL has {} IDs; give the one that is meant", ids.len());
            return Err(Invalid { is_id: true, ..why.into() });
        }
        (None, None) => return Err("there is no ID in this URL".into()),
    };
    if let Value::Number(_, told) = &mut id.value {
        *told = layout;
    }
    Ok(id)
}
