//! The input: a consignment as its sender described it.

use crate::record::record;
use crate::{
    Contents, Date, Decimal, Issue, LengthUnit, MassUnit, Metadata, RequestedSignature, Status,
    Text,
};

record! {
    /// Parcels that travel together from one party to another.
    pub struct Consignment {
        pub id: Text,
        pub account: Option<Text>,
        pub ship_date: Option<Date>,
        pub services: Vec<Text>,
        pub from: Party,
        pub to: Party,
        pub billing: Option<Party>,
        /// As they were measured. With none, they are worked out from the items.
        pub parcels: Vec<Parcel>,
        pub contents: Contents,
        pub currency: Option<Text>,
        pub items: Vec<Item>,
        pub signature: RequestedSignature,
        pub signals: Option<Signals>,
        pub metadata: Metadata,
        /// What all the goods weigh together, without packaging: a shop's total weight.
        pub goods_weight: Option<Mass>,
        /// What it holds, each as a [`DangerStatement`](crate::DangerStatement) is written.
        pub dangerous_goods: Vec<Text>,
    }
}

record! {
    /// A sender, a recipient or a payer.
    pub struct Party {
        pub name: Option<Text>,
        pub company: Option<Text>,
        pub lines: Vec<Text>,
        pub city: Option<Text>,
        pub region: Option<Text>,
        pub postcode: Option<Text>,
        /// Never blank for `from` and `to`.
        pub country: Text,
        pub phone: Option<Text>,
        pub email: Option<Text>,
        pub business: Option<bool>,
        /// An EORI, VAT or other number that customs knows the party by.
        pub tax_id: Option<Text>,
    }
}

record! {
    /// One parcel, or `count` that are alike. The weight is that of each.
    pub struct Parcel {
        pub count: Option<u32>,
        pub weight: Mass,
        pub size: Option<Size>,
        pub stackable: Option<bool>,
    }
}

record! {
    #[derive(Copy)]
    pub struct Mass {
        pub value: Decimal,
        pub unit: MassUnit,
    }
}

record! {
    #[derive(Copy)]
    pub struct Size {
        pub length: Decimal,
        pub width: Decimal,
        pub height: Decimal,
        pub unit: LengthUnit,
    }
}

record! {
    /// One line of goods.
    pub struct Item {
        pub description: Option<Text>,
        pub quantity: Option<Decimal>,
        pub unit_value: Option<Decimal>,
        pub total_value: Option<Decimal>,
        pub sku: Option<Text>,
        pub hs_code: Option<Text>,
        pub origin: Option<Text>,
        /// The weight of one unit.
        pub weight: Option<Mass>,
        /// The size of one unit.
        pub size: Option<Size>,
        /// Whether its height must stay vertical.
        pub upright: Option<bool>,
        /// Whether each unit is a parcel as it is.
        pub own_packaging: Option<bool>,
        /// UN numbers, `yes` or `none`.
        pub dangerous_goods: Option<Text>,
    }
}

record! {
    /// What the shop knows of the order.
    pub struct Signals {
        pub account_age_days: Option<Decimal>,
        pub ip_country: Option<Text>,
        pub card_country: Option<Text>,
        pub card_checks_passed: Option<bool>,
    }
}

impl Parcel {
    pub fn count(&self) -> u32 {
        self.count.unwrap_or(1)
    }
}

impl Size {
    pub fn sides(&self) -> [Decimal; 3] {
        [self.length, self.width, self.height]
    }
}

impl Item {
    pub fn quantity(&self) -> Decimal {
        self.quantity.unwrap_or(Decimal::ONE)
    }

    pub fn has_value(&self) -> bool {
        self.unit_value.or(self.total_value).is_some()
    }

    /// The value of the whole line, if one was given.
    pub fn value(&self) -> Option<Decimal> {
        self.total_value
            .or_else(|| Some(Decimal(self.unit_value?.checked_mul(self.quantity().0)?)))
    }
}

impl Consignment {
    /// The sum of the lines that have a value, or `None` if none has.
    pub fn total_value(&self) -> Option<Decimal> {
        self.items
            .iter()
            .filter_map(Item::value)
            .reduce(|sum, line| Decimal(sum.saturating_add(line.0)))
    }
}

impl Issue {
    /// What would hold a parcel only leaves a quote request, which has no street lines, partial.
    pub fn unless_a_quote(mut self, consignment: &Consignment) -> Self {
        if consignment.to.lines.is_empty() {
            self.status = self.status.min(Status::Partial);
        }
        self
    }
}
