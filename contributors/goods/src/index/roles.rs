//! What the data files say of words and names, each under the key that the files use for it.

use super::sources::lists;

/// An enum whose variants are stored by number and read from the data files by key.
macro_rules! keyed {
    ($(#[$about:meta])* $name:ident { $($(#[$note:meta])* $variant:ident = $key:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$note])* $variant,)* }

        impl $name {
            /// In the order of their numbers.
            #[allow(dead_code, reason = "some are stored only as bits")]
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn from_key(key: &str) -> Self {
                match key {
                    $($key => Self::$variant,)*
                    _ => panic!("{key:?} is no {}", stringify!($name)),
                }
            }
        }
    };
}

keyed! {
    /// What a word does in a description, from `words.txt`.
    Role {
        Plain = "plain",
        /// Grammar, which is passed over.
        Stop = "stop",
        Of = "of",
        /// Starts a new phrase: "and".
        Pause = "pause",
        /// What follows is what the goods are for.
        Purpose = "purpose",
        /// What follows comes with the goods.
        Extra = "extra",
        /// Colours, sizes and sales talk, which say nothing of the goods outside a name.
        Filler = "filler",
        /// Refused by customs when it stands alone: "gift".
        Vague = "vague",
        /// Not the goods when "of" follows: "a case of wine".
        Packaging = "packaging",
        /// The material before it is only a look: "gold plated".
        Finish = "finish",
        /// The goods, whatever they look like: "toy tractor".
        Likeness = "likeness",
    }
}

impl Role {
    pub fn is_grammar(self) -> bool {
        matches!(
            self,
            Self::Stop | Self::Of | Self::Pause | Self::Purpose | Self::Extra
        )
    }
}

keyed! {
    /// What a word says of the names around it. `cues.txt` explains each.
    Cue {
        Ambiguous = "ambiguous",
        Colour = "colour",
        MereColour = "mere colour",
        BeforeShade = "before a shade",
        AfterShade = "after a shade",
        ClothingSize = "clothing size",
        Assortment = "assortment",
        MeasureOfDrink = "measure of drink",
        Plaything = "plaything",
        HarmlessMaterial = "harmless material",
        PartOfBlade = "part of a blade",
        PartOfDevice = "part of a device",
        Inside = "inside",
        Denial = "denial",
        Rechargeable = "rechargeable",
        Capacity = "capacity",
        Lithium = "lithium",
        OtherChemistry = "other chemistry",
        Cordless = "cordless",
        Empty = "empty",
        Imitation = "imitation",
    }
}

keyed! {
    /// How the goods of a heading bear on the other words of a title. `articles.txt` explains each.
    Sort {
        Material = "material",
        Shade = "shade",
        Flavoured = "flavoured",
        Scented = "scented",
        Coloured = "coloured",
        Container = "container",
        Accessory = "accessory",
        Weapon = "weapon",
    }
}

impl Sort {
    /// A bit for each sort that a heading is of, indexed by the heading's four digits.
    pub fn of_headings() -> Vec<u8> {
        let mut sorts = vec![0; 10_000];
        for (key, codes) in lists(include_str!("../../data/articles.txt")) {
            for heading in codes.flat_map(super::sources::headings_under) {
                sorts[heading] |= 1 << Self::from_key(key) as u8;
            }
        }
        sorts
    }
}

keyed! {
    /// What the lexicon says of a name that its code does not. It follows the code on the name's line.
    Mark {
        Unmarked = "",
        Adult = "adult",
        /// Not dangerous, though others under its code are.
        Safe = "safe",
        /// Of a chemistry that the name does not say.
        Battery = "battery",
        /// Lithium-ion or lithium metal.
        Lithium = "lithium",
        Ion = "ion",
        Metal = "metal",
        IonInside = "ion inside",
        MetalInside = "metal inside",
        Vehicle = "vehicle",
        LeadBattery = "lead battery",
        Perfume = "perfume",
        Paint = "paint",
        Aerosol = "aerosol",
        Lighter = "lighter",
        Matches = "matches",
        Spirits = "spirits",
        StrongSpirits = "strong spirits",
        Flammable = "flammable",
        Gas = "gas",
        Corrosive = "corrosive",
        Fireworks = "fireworks",
        Ammunition = "ammunition",
        Extinguisher = "extinguisher",
        Airbag = "airbag",
        DryIce = "dry ice",

    }
}
