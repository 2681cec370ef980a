use std::io::Write;
use std::path::Path;

use tempfile::{TempDir, tempdir};
use waybill_places::{Places, import};

use crate::{address, party};

const LIST: &str = "\
LI\t9490\tVaduz\tVaduz\t11\t\t\t\t\t47.1415\t9.5215\t4
LI\t9499\tNeudorf\tVaduz\t11\t\t\t\t\t47.2000\t9.6000\t4
";

fn imported(name: &str, bytes: impl AsRef<[u8]>) -> Result<TempDir, String> {
    let folder = tempdir().unwrap();
    let file = folder.path().join(name);
    std::fs::write(&file, bytes).unwrap();
    import(&file, folder.path())
        .map(|_| folder)
        .map_err(|error| error.to_string())
}

fn latitude(data_dir: &Path, typed: &str) -> Option<f64> {
    Places::open(data_dir)
        .unwrap()
        .locate(&address(typed))
        .location
        .map(|location| location.lat)
}

fn zipped(list: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in [("readme.txt", "Made up for a test."), ("LI.txt", list)] {
        archive
            .start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn an_import_overrides_its_country_and_no_other() {
    let folder = imported("LI.txt", LIST).unwrap();
    let places = Places::open(folder.path()).unwrap();
    assert_eq!(
        places
            .normalise(&party("LI||||9499"))
            .unwrap()
            .address
            .city
            .unwrap(),
        "Neudorf"
    );
    assert_eq!(latitude(folder.path(), "LI||||9499"), Some(47.2));
    assert!(
        latitude(folder.path(), "LI||Balzers").is_some(),
        "towns carry over"
    );
    assert!(latitude(folder.path(), "CH||||8001").is_some());
    assert!(
        places
            .version()
            .starts_with(&format!("{}+", Places::built_in().version()))
    );
}

#[test]
fn a_file_gives_the_same_data_zipped_or_saved_by_a_spreadsheet() {
    let stored = |folder: TempDir| std::fs::read(folder.path().join("places/LI.pack")).unwrap();
    let saved = format!(
        "\u{feff}country;code\r\n{}",
        LIST.replace('\t', ";")
            .replace('.', ",")
            .replace('\n', "\r\n")
    );
    assert_eq!(
        stored(imported("LI.txt", saved).unwrap()),
        stored(imported("LI.txt", LIST).unwrap())
    );
    assert_eq!(
        latitude(
            imported("LI.zip", zipped(LIST)).unwrap().path(),
            "LI||||9499"
        ),
        Some(47.2)
    );
}

#[test]
fn imported_full_british_codes_win_and_the_built_in_ones_remain() {
    let folder = imported(
        "GB_full.txt",
        "GB\tLS1 4AP\tLeeds\tEngland\tENG\t\t\t\t\t53.81\t-1.55\t6\n",
    )
    .unwrap();
    assert_eq!(latitude(folder.path(), "GB||||LS1 4AP"), Some(53.81));
    assert!(latitude(folder.path(), "GB||||M1 1AE").is_some());
}

#[test]
fn a_faulty_file_is_refused_by_its_line() {
    let error = |text: String| imported("LI.txt", text).unwrap_err();
    assert!(
        error(LIST.replace("47.2000", "147.2"))
            .starts_with(r#"LI.txt, line 2: "147.2" and "9.6000" are not"#)
    );
    assert!(error(format!("{LIST}LI\t9491\n")).starts_with("LI.txt, line 3: it has 2 columns"));
    assert!(error(LIST.replacen("LI", "Liechtenstein", 1)).starts_with("LI.txt, line 1: "));
    assert!(error(String::new()).starts_with("LI.txt holds no postcodes"));
    assert!(imported("LI.zip", LIST).unwrap_err().contains("LI.zip: "));
}

#[test]
fn a_damaged_import_or_a_missing_folder_is_an_error_and_not_the_built_in_data() {
    let folder = imported("LI.txt", LIST).unwrap();
    let pack = folder.path().join("places/LI.pack");
    let mut bytes = std::fs::read(&pack).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    std::fs::write(&pack, bytes).unwrap();
    assert!(
        Places::open(folder.path())
            .err()
            .unwrap()
            .to_string()
            .contains("LI.pack: it is damaged")
    );
    assert!(Places::open(&folder.path().join("absent")).is_err());
}
