"""Prints waybill.json: a row for each question that an operator asks, the most urgent first."""

import json

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.dashboard import (
    DashboardCursorSync,
    VariableOption,
    VariableRefresh,
    VariableSort,
)
from panels import (
    PER_SECOND,
    PROMETHEUS,
    Panel,
    figure,
    graph,
    mean,
    quantile,
    rate,
    series,
    spread,
    stack,
)

# Two workers can report one partition for a moment, while it moves.
LAG = f"max by (topic, partition) ({series('waybill_consumer_lag')})"
RECORDS = rate("waybill_end_to_end_seconds_count")
BOARDS = f"scalar({rate('waybill_passes_count')})"
CONTRIBUTIONS = "waybill_contributions_total"


def by_worker(query: str) -> dict[str, str]:
    return {"{{instance}}": query}


def keeping_up() -> list[Panel]:
    ready, latency = series("waybill_ready"), "waybill_end_to_end_seconds"
    return [
        figure("Workers ready", "Those whose /readyz passes.", "none", f"sum({ready})"),
        figure("Records", "Input records committed, whatever became of them.", PER_SECOND, RECORDS),
        figure("Lag", "Records not yet committed.", "short", f"sum({LAG})"),
        figure(
            "Backlog",
            "How long the lag would take at the present rate, if nothing more came.",
            "s",
            f"sum({LAG}) / clamp_min({RECORDS}, 1e-3)",
            warn_at=300,
        ),
        figure(
            "Dead letters",
            "In the chosen time range.",
            "short",
            f"round(sum(increase({series('waybill_dead_letters_total')}[$__range])))",
            warn_at=1,
        ),
        figure(
            "Workers held",
            "Running but not ready. /readyz says why.",
            "none",
            f"sum(1 - {ready})",
            warn_at=1,
        ),
        stack(
            "Events by status",
            "More partial events often mean a provider is down, or a producer dropped a field.",
            PER_SECOND,
            {"{{status}}": rate("waybill_consignments_total", "status")},
        ),
        graph(
            "Lag by topic",
            "Rising means that records come faster than they are committed.",
            "short",
            {"{{topic}}": f"sum by (topic) ({LAG})"},
        ),
        graph(
            "From timestamp to commit",
            "A replayed or redriven record counts from its first timestamp.",
            "s",
            {"median": quantile(0.5, latency), "p99": quantile(0.99, latency)},
        ),
        graph(
            "Workers holding back",
            "Paused: work in flight is not finishing. Slowed: every record is a dead letter.",
            "none",
            {
                "not ready": f"sum(1 - {ready})",
                "paused": f"sum({series('waybill_paused')})",
                "slowed": f"sum({series('waybill_dead_letter_storm')})",
            },
        ),
    ]


def dead_letters() -> list[Panel]:
    letters = "waybill_dead_letters_total"
    return [
        stack(
            "Dead letters by reason",
            "`waybill dlq list` shows each one's message.",
            PER_SECOND,
            {"{{reason}}": rate(letters, "reason")},
        ).span(8),
        graph(
            "Share of records",
            "Dead letters among all that was committed.",
            "percentunit",
            {"dead letters": f"{rate(letters)} / {RECORDS}"},
        ).span(8),
        stack(
            "Boards stopped, by contributor",
            "It found the consignment invalid, or itself failed.",
            PER_SECOND,
            {"{{contributor}}": rate(CONTRIBUTIONS, "contributor", 'outcome="failed"')},
        ).span(8),
    ]


def settling() -> list[Panel]:
    return [
        spread(
            "Passes to settle",
            "Boards a second, by the passes that they took. The last, quiet pass counts.",
            "waybill_passes",
        ),
        stack(
            "Contributions a board, by pass",
            "Most of the work belongs in the first pass.",
            "short",
            {"pass {{pass}}": f"{rate(CONTRIBUTIONS, 'pass')} / {BOARDS}"},
        ),
        stack(
            "Contributions a board, by outcome",
            "Revised and withdrawn ones followed a change in something that their author read.",
            "short",
            {"{{outcome}}": f"{rate(CONTRIBUTIONS, 'outcome')} / {BOARDS}"},
        ),
        graph(
            "Time in each pass",
            "The mean, over the boards that had this pass.",
            "s",
            {"pass {{pass}}": mean("waybill_pass_duration_seconds", "pass")},
        ),
    ]


def contributors() -> list[Panel]:
    def share(outcomes: str) -> dict[str, str]:
        part = rate(CONTRIBUTIONS, "contributor", f'outcome=~"{outcomes}"')
        return {"{{contributor}}": f"{part} / {rate(CONTRIBUTIONS, 'contributor')}"}

    seconds = "waybill_contributor_seconds"
    return [
        graph(
            "Time on a board, mean",
            "From a sample of the boards that it worked on. Waiting for a provider is not counted.",
            "s",
            {"{{contributor}}": mean(seconds, "contributor")},
        ),
        graph(
            "Time on a board, p99",
            "From the same sample.",
            "s",
            {"{{contributor}}": quantile(0.99, seconds, "contributor")},
        ),
        graph(
            "Rejected",
            "The share of its contributions that lost to a rival's.",
            "percentunit",
            share("rejected"),
        ),
        graph(
            "Revised or withdrawn",
            "The share of its contributions that undid an earlier one of its own.",
            "percentunit",
            share("revised|withdrawn"),
        ),
    ]


def providers() -> list[Panel]:
    calls, seconds = "waybill_provider_calls_total", "waybill_provider_call_seconds"
    return [
        graph(
            "Time of a call",
            "Retries and probes are calls of their own.",
            "s",
            {
                "{{provider}} mean": mean(seconds, "provider"),
                "{{provider}} p99": quantile(0.99, seconds, "provider"),
            },
        ),
        stack(
            "Calls by outcome",
            "Refused: it is well, but will not answer that question. Failed: it is not well.",
            PER_SECOND,
            {"{{provider}} {{outcome}}": rate(calls, "provider, outcome")},
        ),
        graph(
            "Calls saved",
            "Questions that the cache answered, or that shared a call under way.",
            PER_SECOND,
            {"{{provider}}": rate("waybill_provider_cache_hits_total", "provider")},
        ),
        graph(
            "Workers that find it down",
            "Their circuit breakers are open.",
            "none",
            {"{{provider}}": f"sum by (provider) (1 - {series('waybill_provider_up')})"},
        ),
    ]


def group() -> list[Panel]:
    return [
        stack(
            "Partitions by worker",
            "Of the input and retry topics. A worker with none is spare.",
            "none",
            by_worker(series("waybill_partitions")),
        ),
        stack(
            "Records by worker",
            "Uneven with even partitions means that some keys are far busier than others.",
            PER_SECOND,
            by_worker(rate("waybill_end_to_end_seconds_count", "instance")),
        ),
        graph(
            "Partitions furthest behind",
            "One far above the rest has a busy key, or a worker in trouble.",
            "short",
            {"{{topic}} {{partition}}": f"topk(10, {LAG})"},
        ),
        graph(
            "Rebalances",
            "Lost means that the group took a silent worker's partitions away.",
            PER_SECOND,
            {"{{kind}}": rate("waybill_rebalances_total", "kind")},
        ),
        graph(
            "Transactions",
            "An abort in a rebalance is routine: its records are read again.",
            PER_SECOND,
            {"{{outcome}}": rate("waybill_transactions_total", "outcome")},
        ),
        graph(
            "CPU by worker",
            "In cores.",
            "short",
            by_worker(rate("process_cpu_seconds_total", "instance")),
        ),
        graph(
            "Memory by worker",
            "Resident.",
            "bytes",
            by_worker(series("process_resident_memory_bytes")),
        ),
        stack(
            "Workers by version",
            "Two at once is a roll-out.",
            "none",
            {"{{version}}": f"sum by (version) ({series('waybill_build_info')})"},
        ),
    ]


def store() -> list[Panel]:
    return [
        graph(
            "Age of each replica",
            "Time since it was last level with the store. A worker waits once it is too old.",
            "s",
            by_worker(series("waybill_replica_age_seconds")),
        ),
        graph(
            "Shared facts",
            "Those in each worker's replica. A sudden fall may be an emptied blocklist.",
            "short",
            by_worker(series("waybill_replica_facts")),
        ),
        graph(
            "Waiting to be applied",
            "Results that are not yet in the store, and commits that are not yet in a replica.",
            "short",
            {
                "results": f"sum({series('waybill_recorder_lag')})",
                "commits": f"max({series('waybill_replica_lag')})",
            },
        ),
        graph(
            "The recorder",
            "Each worker writes its partitions' results and their effects to the store.",
            PER_SECOND,
            {
                "recorded": rate("waybill_recorded_total"),
                "effects refused": rate("waybill_effects_refused_total"),
                "resubmitted": rate("waybill_resubmissions_total"),
                "lost": rate("waybill_recorder_lost_total"),
            },
        ),
        graph(
            "Holds",
            "Parcels that wait for a reviewer.",
            "short",
            {"open": f"max({series('waybill_review_queue_depth')})"},
        ),
        graph(
            "The oldest hold",
            "How long it has waited for a reviewer.",
            "s",
            {"waited": f"max({series('waybill_review_queue_age_seconds')})"},
        ),
    ]


def rules() -> list[Panel]:
    theirs = rate(CONTRIBUTIONS, "outcome", 'contributor="rules"')
    reloads = f"increase({series('waybill_rule_reloads_total')}[$__rate_interval])"
    return [
        graph(
            "Rules in force",
            "Lines that stay apart are workers with different rules.",
            "none",
            by_worker(series("waybill_rules")),
        ).span(8),
        graph(
            "Changes to the rule files",
            "A worker that refuses a change keeps its old rules, and logs why.",
            "short",
            {
                "{{outcome}}": f"sum by (outcome) ({reloads})",
                "workers on old rules": f"sum({series('waybill_rules_refused')})",
            },
        ).span(8),
        stack(
            "Contributions by rules",
            "Of all rules together. An event's trail names each one.",
            PER_SECOND,
            {"{{outcome}}": theirs},
        ).span(8),
    ]


ROWS = {
    "Is it keeping up?": keeping_up,
    "Is anything dead-lettered, and why?": dead_letters,
    "How do boards settle?": settling,
    "Which contributor is slow or rejected?": contributors,
    "Which provider is slow or failing?": providers,
    "How does the group share the work?": group,
    "Are the shared facts fresh, and the results recorded?": store,
    "Which rules are in force, and what do they do?": rules,
}


def choice(name: str, label: str, among: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(name)
        .label(label)
        .datasource(PROMETHEUS)
        .query(f"label_values({among}, {name})")
        .refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(VariableSort.ALPHABETICAL_ASC)
    )


def build() -> dashboard.Dashboard:
    workers = choice("instance", "Workers", 'waybill_build_info{job="$job"}')
    everyone = VariableOption(text="All", value="$__all")
    board = (
        dashboard.Dashboard("Waybill")
        .uid("waybill")
        .tags(["waybill", "kafka"])
        .time("now-30m", "now")
        .refresh("10s")
        .tooltip(DashboardCursorSync.CROSSHAIR)
        .with_variable(
            dashboard.DatasourceVariable("datasource").label("Source").type("prometheus")
        )
        .with_variable(choice("job", "Group", 'waybill_build_info{job!="waybill-console"}'))
        .with_variable(workers.multi(True).include_all(True).all_value(".*").current(everyone))
    )
    for row, (question, panels) in enumerate(ROWS.items(), start=1):
        board.with_row(dashboard.Row(question).id(row * 100))
        for number, panel in enumerate(panels(), start=row * 100 + 1):
            board.with_panel(panel.id(number))
    return board


if __name__ == "__main__":
    document = json.loads(JSONEncoder().encode(build().build()))
    # The SDK gives every variable the settings of an interval, which Grafana's schema lacks.
    for variable in document["templating"]["list"]:
        for key in ("auto", "auto_count", "auto_min"):
            del variable[key]
    print(json.dumps(document, sort_keys=True, indent=2))
