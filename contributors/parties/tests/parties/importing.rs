//! Each publisher's layout, and files that must be refused.

use waybill_parties::{Entry, List, ListFile, read_lists};

fn read(files: &[(&str, &str)]) -> Result<List, String> {
    let folder = tempfile::tempdir().unwrap();
    let saved = files.iter().map(|(name, text)| {
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        ListFile::recognise(&path).ok_or(format!("{name} is no list"))
    });
    let files: Vec<_> = saved.collect::<Result<_, _>>()?;
    let mut lists = read_lists(&files, None).map_err(|error| error.to_string())?;
    assert_eq!(lists.len(), 1);
    Ok(lists.remove(0))
}

/// The list's name, and of its one entry: the id, kind, names, weak aliases, births and countries.
fn only_entry(files: &[(&str, &str)]) -> String {
    let list = read(files).unwrap();
    let [entry] = &list.entries[..] else {
        panic!("{:?}", list.entries)
    };
    let Entry { id, name, .. } = entry;
    let kind = entry.kind.map_or("unknown", |kind| kind.as_str());
    let lists = [
        &entry.aliases,
        &entry.weak_aliases,
        &entry.dates_of_birth,
        &entry.countries,
    ];
    format!(
        "{} {id} {kind} {name} | {}",
        list.name,
        lists.map(|list| list.join("; ")).join(" | ")
    )
}

const NULLS: &str = "-0- ,-0- ,-0- ,-0- ,-0- ,-0- ,-0- ";

fn sdn() -> String {
    format!(
        "7,\"ZORVIKOV, Yevgeniy \"Zhenya\" T\",\"individual\",\"A] [B\",{NULLS},\"DOB 09 Feb 1951; a.k.a. 'BADGER'.\"\r\n\
         8,\"SEA QUELL\",\"vessel\",\"A\",{NULLS},-0- \r\n"
    )
}

#[test]
fn ofacs_files_are_joined_with_bare_quotes_and_with_or_without_their_last_byte() {
    let aliases = "7,1,\"aka\",\"ZORVIK, Evgeny\",-0- \r\n8,2,\"fka\",\"OLD QUELL\",-0- \r\n\x1a";
    let addresses = "7,1,-0- ,\"Havana\",\"Cuba\",-0- \r\n";
    assert_eq!(
        only_entry(&[
            ("ALT.CSV", aliases),
            ("sdn.csv", &sdn()),
            ("add.csv", addresses)
        ]),
        "ofac_sdn 7 person ZORVIKOV, Yevgeniy \"Zhenya\" T | ZORVIK, Evgeny | BADGER | 09 Feb 1951 | Cuba"
    );
    assert_eq!(
        read(&[("cons_prim.csv", &sdn())]).unwrap().name,
        "ofac_consolidated"
    );
}

#[test]
fn tables_are_known_by_their_headers() {
    let cases = [
        (
            "_id,source,entity_number,type,name,alt_names,nationalities\n\
             a1,ISN,,,\"Quellvar Co; and any successor, sub-unit, or subsidiary thereof\",Quell; Kvellvar,KP\n9,SDN,9,Vessel,SEA QUELL,,\n",
            "us_csl a1 unknown Quellvar Co | Kvellvar; Quell |  |  | KP",
        ),
        (
            "id,schema,name,aliases,birth_date,countries\nNK-1,Person,Yevgeniy Zorvikov,Badger;Evgeny Zorvik,1951,ru;by\nNK-2,Airplane,EP-1,,,\n",
            "opensanctions NK-1 person Yevgeniy Zorvikov | Evgeny Zorvik | Badger | 1951 | by; ru",
        ),
        (
            r#"id,schema,name,aliases
NK-3,Company,Quellvar,"""OOO """"Kvellvar"""""";""Quell; Var"";""Q"" Trading"
"#,
            r#"opensanctions NK-3 company Quellvar | "Q" Trading; OOO "Kvellvar"; Quell; Var |  |  | "#,
        ),
        (
            "Date_file;Entity_logical_id;Subject_type;Programme;Naal_logical_id;Entity_logical_id;Naal_wholename;Entity_logical_id;Citi_country\n\
             23/10/2026;13;P;IRQ;17;13;Yevgeniy Zorvikov;;\n23/10/2026;13;P;IRQ;;;;13;IRQ\n",
            "eu 13 person Yevgeniy Zorvikov |  |  |  | IRQ",
        ),
        (
            "Report Date: 18-Aug-2026\nLast Updated,Unique ID,Name 6,Name 1,Name 2,Name type,Alias strength,Name non-latin script,Designation Type,D.O.B\n\
             ,RUS1,ZORVIK,Evgeny,,Alias,Good quality a.k.a,,Individual,dd/mm/1951\n\
             ,RUS1,ZORVIKOV,Yevgeniy,T,Primary Name,,Зорвиков,Individual,dd/mm/1951\n\
             ,RUS1,Badger,,,Alias,Low quality a.k.a,,Individual,\n,RUS2,SEA QUELL,,,Primary Name,,,Ship,\n",
            "uk RUS1 person Yevgeniy T ZORVIKOV | Evgeny ZORVIK; Зорвиков | Badger | dd/mm/1951 | ",
        ),
        (
            "\u{feff}fileGenerationDate;Entity_LogicalId;Entity_EU_ReferenceNumber;Entity_SubjectType_ClassificationCode;NameAlias_WholeName;Address_CountryDescription\n\
             23/10/2026;13;EU.1.2;enterprise;Quellvar;\n23/10/2026;13;EU.1.2;enterprise;Kvellvar;\n23/10/2026;13;EU.1.2;enterprise;;IRAQ\n",
            "eu EU.1.2 company Quellvar | Kvellvar |  |  | IRAQ",
        ),
        (
            "Do not ship\n\nID;First name;Last name;Company;Country\n1;Yevgeniy;Zorvikov;Quellvar;RU\n",
            "our_list 1 unknown Yevgeniy Zorvikov | Quellvar |  |  | RU",
        ),
    ];
    for (text, entry) in cases {
        assert_eq!(only_entry(&[("Our list.csv", text)]), entry);
    }
}

#[test]
fn xml_is_known_by_its_root() {
    let cases = [
        (
            "<CONSOLIDATED_LIST><INDIVIDUALS><INDIVIDUAL><FIRST_NAME>YEVGENIY</FIRST_NAME><SECOND_NAME>ZORVIKOV</SECOND_NAME>\
             <REFERENCE_NUMBER>XXi.001</REFERENCE_NUMBER><NATIONALITY><VALUE>Mali</VALUE></NATIONALITY>\
             <INDIVIDUAL_ALIAS><QUALITY>Good</QUALITY><ALIAS_NAME>E. O&apos;Zorvik</ALIAS_NAME></INDIVIDUAL_ALIAS>\
             <INDIVIDUAL_ALIAS><QUALITY>Low</QUALITY><ALIAS_NAME>Badger</ALIAS_NAME></INDIVIDUAL_ALIAS>\
             <INDIVIDUAL_ALIAS><QUALITY/><ALIAS_NAME/></INDIVIDUAL_ALIAS>\
             <INDIVIDUAL_DATE_OF_BIRTH><YEAR>1951</YEAR></INDIVIDUAL_DATE_OF_BIRTH></INDIVIDUAL></INDIVIDUALS></CONSOLIDATED_LIST>",
            "un XXi.001 person YEVGENIY ZORVIKOV | E. O'Zorvik | Badger | 1951 | Mali",
        ),
        (
            "<sdnList xmlns='urn:x'><sdnEntry><uid>7</uid><lastName>QUELLVAR</lastName><sdnType>Entity</sdnType><akaList>\
             <aka><uid>1</uid><category>strong</category><lastName>KVELLVAR</lastName></aka>\
             <aka><uid>2</uid><category>weak</category><lastName>QV</lastName></aka></akaList></sdnEntry></sdnList>",
            "ofac_sdn 7 company QUELLVAR | KVELLVAR | QV |  | ",
        ),
        (
            "<Designations><Designation><UniqueID>RUS1</UniqueID><Names><Name><Name6>ZORVIK</Name6><NameType>Alias</NameType></Name>\
             <Name><Name6>ZORVIKOV</Name6><Name1>Yevgeniy</Name1><NameType>Primary Name</NameType></Name></Names>\
             <IndividualEntityShip>Individual</IndividualEntityShip></Designation></Designations>",
            "uk RUS1 person Yevgeniy ZORVIKOV | ZORVIK |  |  | ",
        ),
        (
            "<export xmlns='urn:x'><sanctionEntity logicalId='13' euReferenceNumber='EU.1.2'><subjectType code='person'/>\
             <nameAlias wholeName='Yevgeniy Zorvikov' strong='true'/><nameAlias wholeName='Badger' strong='false'/>\
             <citizenship countryDescription='IRAQ'/><birthdate birthdate='' year='1951'/></sanctionEntity></export>",
            "eu EU.1.2 person Yevgeniy Zorvikov |  | Badger | 1951 | IRAQ",
        ),
    ];
    for (text, entry) in cases {
        assert_eq!(only_entry(&[("list.xml", text)]), entry);
    }
}

#[test]
fn a_file_that_is_cut_short_empty_or_something_else_is_refused() {
    let cut_short = sdn() + "9,\"QUELLVAR\",-0- ,\"A\"";
    let cases = [
        (
            "sdn.csv",
            cut_short.as_str(),
            "line 3: the row has fewer than 12 cells",
        ),
        (
            "alt.csv",
            "7,1,\"aka\",\"ZORVIK\",-0- \r\n",
            "entry 7 is not on the list",
        ),
        ("un.xml", "<CONSOLIDATED_LIST><INDIVIDUALS>", "un.xml: "),
        (
            "un.xml",
            "<CONSOLIDATED_LIST/>",
            "it lists no person or company",
        ),
        (
            "un.xml",
            "<html><body>Try again</body></html>",
            "is it an error page?",
        ),
        (
            "own.csv",
            "name,reason\n,fraud\n",
            "line 2: the row has no name",
        ),
        ("points.csv", "name,lat,lon\nHall,1,2\n", "is no list"),
    ];
    for (name, text, cause) in cases {
        let error = read(&[(name, text)]).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
