//! The tables of flags, variables and file keys, from the command line's own definition.

use clap::Arg;

use super::{code_list, every_command, table};
use crate::settings::key_of;

/// Flags that can also come from a variable or the file, under the headings of `--help`.
pub fn settings() -> String {
    let mut sections: Vec<(String, Vec<Setting>)> = Vec::new();
    for setting in every_setting() {
        let heading = setting.flag.get_help_heading().unwrap_or("General");
        match sections.iter_mut().find(|(other, _)| other == heading) {
            Some((_, settings)) => settings.push(setting),
            None => sections.push((heading.into(), vec![setting])),
        }
    }
    let head = ["Flag, variable, key", "Default", "Meaning", "For"];
    let section = |(heading, settings): (String, Vec<Setting>)| {
        let rows = settings.iter().map(Setting::row);
        format!("### {heading}\n\n{}", table(head, rows))
    };
    sections.into_iter().map(section).collect()
}

/// Each command, with the arguments that only its command line can give.
pub fn commands() -> String {
    let mut text = String::new();
    for (call, command) in every_command().into_iter().skip(1) {
        let about = command.get_about().expect(&call);
        let own = command.get_arguments();
        let rows = own.filter(|flag| !flag.is_hide_set() && !is_setting(flag));
        let rows = rows.map(|flag| {
            let (default, meaning) = explained(flag);
            [format!("`{}`", spelling(flag)), default, meaning]
        });
        let table = table(["Argument", "Default", "Meaning"], rows);
        text += &format!("### `{call}`\n\n{about}.\n\n{table}");
    }
    text
}

struct Setting {
    flag: Arg,
    commands: Vec<String>,
}

impl Setting {
    fn row(&self) -> [String; 4] {
        let names = match self.flag.get_env().and_then(|name| name.to_str()) {
            None => vec!["WAYBILL_X_KEY".into(), "[kafka]".into()],
            Some(name @ "WAYBILL_CONFIG") => vec![name.into()],
            Some(name) => vec![name.into(), key_of(&self.flag)],
        };
        let names = code_list([spelling(&self.flag)].into_iter().chain(names));
        let (default, meaning) = explained(&self.flag);
        let commands = self.commands.join(", ");
        [names.replace("`, `", "`<br>`"), default, meaning, commands]
    }
}

fn is_setting(flag: &Arg) -> bool {
    flag.get_env().is_some() || flag.get_short() == Some('X')
}

fn every_setting() -> Vec<Setting> {
    let mut settings: Vec<Setting> = Vec::new();
    for (call, command) in every_command() {
        let name = call.split(' ').nth(1).unwrap_or("all").to_owned();
        for flag in command.get_arguments().filter(|flag| is_setting(flag)) {
            let is_same = |other: &Arg| {
                other.get_env() == flag.get_env() && other.get_help() == flag.get_help()
            };
            match settings.iter_mut().find(|other| is_same(&other.flag)) {
                Some(known) if known.commands.contains(&name) => {}
                Some(known) => known.commands.push(name.clone()),
                None => settings.push(Setting {
                    flag: flag.clone(),
                    commands: vec![name.clone()],
                }),
            }
        }
    }
    settings
}

fn spelling(flag: &Arg) -> String {
    let long = flag.get_long().map(|long| format!("--{long}"));
    let name = long.or(flag.get_short().map(|short| format!("-{short}")));
    let values = flag.get_value_names().unwrap_or_default().iter();
    let values = values.filter(|_| flag.get_action().takes_values());
    let words: Vec<_> = name
        .into_iter()
        .chain(values.map(ToString::to_string))
        .collect();
    words.join(" ")
}

/// The default and the meaning. A default that is no plain value is written at the end of the help.
fn explained(flag: &Arg) -> (String, String) {
    let help = flag.get_help().map(ToString::to_string);
    let help = help.unwrap_or_else(|| panic!("{} has no help", spelling(flag)));
    let (mut meaning, default) = match help.split_once(" [default: ") {
        Some((meaning, default)) => (meaning.to_owned(), default.trim_end_matches(']').into()),
        None => {
            let values = flag.get_default_values().iter();
            (help, code_list(values.map(|value| value.display())))
        }
    };
    meaning = meaning.replace("${env:NAME}", "`${env:NAME}`");
    meaning = meaning.replace("${file:PATH}", "`${file:PATH}`");
    if flag.get_action().takes_values() && !spelling(flag).contains('|') {
        for choice in flag
            .get_possible_values()
            .iter()
            .filter(|one| !one.is_hide_set())
        {
            meaning += &format!("<br>`{}`", choice.get_name());
            meaning.extend(choice.get_help().map(|help| format!(": {help}")));
        }
    }
    (default, meaning)
}
