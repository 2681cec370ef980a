//! Declares an input record.

/// Declares a struct with serde's own strict codecs, and forgiving readers of JSON and Avro.
macro_rules! record {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $kind:ty,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub struct $name { $($(#[$doc])* pub $field: $kind,)+ }

        const _: () = {
            use $crate::from_avro::fill::{self, Cursor, Fill, Step};
            use $crate::fault::Fault;
            use $crate::from_json::{field::Field, reader::Reader};

            #[allow(non_camel_case_types)]
            enum Position { $($field,)+ }

            const NAMES: &[&str] = &[$(stringify!($field)),+];

            impl Field for $name {
                const REQUIRED: bool = true;

                fn read(&mut self, next: jiter::Peek, from: &mut Reader<'_>) -> Result<bool, Fault> {
                    // A bit for each field: it was named; it needs a value and has none yet.
                    let mut named = 0u32;
                    let mut missing = $(u32::from(<$kind>::REQUIRED) << Position::$field as u32)|+;
                    let mut has_key = from.open_object(next)?;
                    // Most senders write the fields in our order, and those are known at a glance.
                    $(if has_key && from.json.passes_key(concat!('"', stringify!($field), "\":")) {
                        let bit = 1 << Position::$field as u32;
                        named |= bit;
                        if from.field(stringify!($field), &mut self.$field)? {
                            missing &= !bit;
                        }
                        has_key = from.json.has_next_key()?;
                    })+
                    let mut strays = Vec::new();
                    while has_key {
                        match from.json.key()? {
                            $(stringify!($field) => {
                                let bit = 1 << Position::$field as u32;
                                if named & bit != 0 {
                                    return Err(Fault::invalid(concat!("duplicate field `", stringify!($field), "`")));
                                }
                                named |= bit;
                                if from.field(stringify!($field), &mut self.$field)? {
                                    missing &= !bit;
                                }
                            })+
                            name => {
                                strays.push(Text::from(name));
                                from.json.skip()?;
                            }
                        }
                        has_key = from.json.has_next_key()?;
                    }
                    if !strays.is_empty() {
                        from.note_strays(&strays, (0..NAMES.len()).filter(|at| named >> at & 1 == 0).map(|at| NAMES[at]));
                    }
                    match missing {
                        0 => Ok(true),
                        _ => Err(Fault::invalid(format!("missing field `{}`", NAMES[missing.trailing_zeros() as usize]))),
                    }
                }
            }

            impl Fill for $name {
                fn fill_plain(&mut self, step: &Step, from: &mut Cursor<'_>) -> Result<bool, Fault> {
                    fill::record(step, from, |position, step, from| match position {
                        $(_ if position == Position::$field as usize => fill::field(&mut self.$field, step, from),)+
                        _ => Err(fill::refusal(step)),
                    })
                }
            }
        };
    };
}
pub(crate) use record;
