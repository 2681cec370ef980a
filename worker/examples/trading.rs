//! Four agents trade through shared facts: one collects prices, one signals, one checks risk and one buys.
//!
//!     cargo run --example trading -- sqlite:trading.db
//!     cargo run --example trading -- redis://localhost
//!     cargo run --example trading -- redis://localhost sqlite:audit.db
//!
//! Run it twice: the second time, nothing fires.

use std::time::Duration;

use anyhow::{Context, Result};
use waybill::memory::{Fields, Location, Memory, NewFact};
use waybill::rules::{Match, NewRule, RuleFiles, RuleSet, Standing, StandingRules, Value};

const TYPES: &str = "
shared:
  market_open: { key: [market], fields: { market: string, status: bool } }
  watched: { key: [symbol], fields: { symbol: string } }
  stock_data: { key: [symbol], fields: { symbol: string, price: decimal, at: time } }
  sma_data: { key: [symbol], fields: { symbol: string, sma: decimal } }
  signal: { key: [symbol], fields: { symbol: string, direction: string, strength: decimal } }
  portfolio: { key: [symbol], fields: { symbol: string, position: int } }
  risk_alert: { key: [symbol], fields: { symbol: string, reason: string } }
  approved_signal: { key: [symbol], fields: { symbol: string, direction: string } }
  execution: { key: [symbol, at], fields: { symbol: string, direction: string, at: time } }
";

/// Made-up figures: a symbol, its price, its moving average and the shares held.
const MARKET: [(&str, i64, i64, i64); 3] = [
    ("AAPL", 150, 144, 500),
    ("MSFT", 420, 400, 2_000),
    ("IBM", 180, 190, 100),
];

fn main() -> Result<()> {
    let mut stores = std::env::args()
        .skip(1)
        .map(|text| text.parse::<Location>());
    let store = stores
        .next()
        .context("give a store, such as sqlite:trading.db")??;
    let memory = store.init(stores.next().transpose()?.as_ref())?;

    let mut rules = StandingRules::over(RuleSet::shapes_in(&RuleFiles::from_text("types", TYPES))?);
    for agent in [collector(), signal_generator(), risk_manager(), executor()] {
        rules.add(agent)?;
    }
    rules
        .shapes()
        .try_for_each(|shape| memory.declare(shape).map(drop))?;
    open_market(&memory)?;

    let fired = Standing::new(memory, rules, "trading").step(Duration::ZERO)?;
    for firing in &fired {
        let symbol = firing
            .facts
            .iter()
            .find_map(|fact| fact.fields.get("symbol").as_text());
        println!("{} {}", firing.rule, symbol.unwrap_or_default());
    }
    println!("{} firings", fired.len());
    Ok(())
}

fn collector() -> NewRule {
    NewRule::named("collect_data")
        .priority(5)
        .when("market_open", "market", "market.status")
        .when("watched", "stock", "")
        .without("stock_data", "known", "known.symbol == stock.symbol")
        .then(|found, effects| {
            let symbol = found.get("stock", "symbol");
            let quote = MARKET.iter().find(|quote| symbol == quote.0.into());
            let price = quote.ok_or("there is no price for this symbol")?.1;
            effects.assert(
                "stock_data",
                about(found, [("price", price.into()), ("at", found.now())]),
            );
            Ok(())
        })
}

/// A signal is derived, so it goes as soon as the price falls back.
fn signal_generator() -> NewRule {
    NewRule::named("generate_signals")
        .priority(10)
        .when("stock_data", "stock", "")
        .when(
            "sma_data",
            "average",
            "average.symbol == stock.symbol && stock.price > average.sma",
        )
        .derive("signal", |found| {
            let price = found.get("stock", "price").as_number()?;
            let average = found.get("average", "sma").as_number()?;
            let strength = (*price - *average).checked_div(*average)?.round_dp(4);
            Some(about(
                found,
                [("direction", "BUY".into()), ("strength", strength.into())],
            ))
        })
}

fn risk_manager() -> NewRule {
    fn is_over_limit(found: &Match) -> bool {
        found.get("stock", "direction") == "BUY".into()
            && found.get("held", "position").as_int() > Some(1_000)
    }
    NewRule::named("check_risk")
        .priority(20)
        .when("signal", "stock", "")
        .when("portfolio", "held", "held.symbol == stock.symbol")
        .derive("risk_alert", |found| {
            is_over_limit(found)
                .then(|| about(found, [("reason", "over the position limit".into())]))
        })
        .derive("approved_signal", |found| {
            (!is_over_limit(found))
                .then(|| about(found, [("direction", found.get("stock", "direction"))]))
        })
}

/// The order goes on a queue, since only what is in the store happens exactly once.
fn executor() -> NewRule {
    NewRule::named("execute_orders")
        .priority(30)
        .when("approved_signal", "stock", "")
        .without("risk_alert", "alert", "alert.symbol == stock.symbol")
        .then(|found, effects| {
            effects.post("orders", 0, Value::of(&found.fact("stock").fields));
            let direction = found.get("stock", "direction");
            effects.assert(
                "execution",
                about(found, [("direction", direction), ("at", found.now())]),
            );
            Ok(())
        })
}

/// These fields, and the symbol of the matched stock.
fn about<const N: usize>(found: &Match, fields: [(&str, Value); N]) -> Fields {
    fields
        .into_iter()
        .chain([("symbol", found.get("stock", "symbol"))])
        .collect()
}

/// Adding a fact that is already there changes nothing.
fn open_market(memory: &Memory) -> Result<()> {
    let fact =
        |kind, fields: &[(&str, Value)]| NewFact::new(kind, fields.iter().cloned().collect());
    let mut facts = vec![fact(
        "market_open",
        &[("market", "US".into()), ("status", true.into())],
    )];
    for (symbol, _, average, position) in MARKET {
        let symbol = || ("symbol", symbol.into());
        facts.push(fact("watched", &[symbol()]));
        facts.push(fact("sma_data", &[symbol(), ("sma", average.into())]));
        facts.push(fact(
            "portfolio",
            &[symbol(), ("position", position.into())],
        ));
    }
    Ok(memory.transaction(|tx| tx.add_all(facts.clone()))?)
}
