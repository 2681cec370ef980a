//! A worker with a contributor that misbehaves when a consignment's id tells it to, for the fault tests.

use std::path::Path;
use std::time::Duration;

use waybill::blackboard::{
    Claim, Contributor, Known, NoSettings, Setup, SetupError, Stop, fact, register,
};
use waybill::facts::Consignment;

fact!(Behaved("behaved"): bool);

struct Misbehave;

impl Contributor for Misbehave {
    const NAME: &str = "misbehave";
    const ABOUT: &str =
        "Panics on the id `panic:TEXT`. On `stall:PATH`, fails once that file exists.";
    type Settings = NoSettings;
    type Reads<'a> = Known<'a, Consignment>;
    type Writes = Claim<Behaved>;

    fn new(_: NoSettings, _: &mut Setup) -> Result<Option<Self>, SetupError> {
        Ok(Some(Self))
    }

    fn contribute(&self, consignment: Self::Reads<'_>) -> Result<Self::Writes, Stop> {
        match consignment.id.split_once(':') {
            Some(("panic", text)) => panic!("{text}"),
            Some(("stall", path)) => {
                while !Path::new(path).exists() {
                    std::thread::sleep(Duration::from_millis(20));
                }
                Err(Stop::Failed("it stalled, then gave up".into()))
            }
            _ => Ok(Claim::new(true, 100)),
        }
    }
}

register!(Misbehave);

fn main() -> std::process::ExitCode {
    waybill::main()
}
