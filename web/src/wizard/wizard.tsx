import { useMemo, useState } from "react";
import { api } from "../api/api";
import type { Entry } from "../api/types";
import { ConnectionPicker } from "../connections/connection_picker";
import { useLeaveGuard } from "../lib/route";
import { useQuery } from "../lib/use_query";
import { Page } from "../shell/page";
import { Loaded } from "../ui/loaded";
import { WrittenByHand } from "../ui/written_by_hand";
import { ColumnsStep } from "./columns_step";
import { Describer, DescriberContext } from "./descriptions";
import { type Draft, draftOf, type JobDefinition, tableNameFault } from "./draft";
import { LoadStep } from "./load_step";
import { ObjectsStep } from "./objects_step";
import { ReviewStep } from "./review_step";
import { ScheduleStep } from "./schedule_step";
import { type Step, Stepper } from "./stepper";
import "./wizard.css";

function useConnections(kind: "sources" | "destinations", wanted: string | undefined) {
  const query = useQuery(kind, (signal) => api.entries(kind, signal));
  const entries = query.data?.items ?? [];
  const called = (name: string) => entries.find((entry) => entry.name === name);
  // Among several destinations, a job that names none writes to `lake`.
  const picked = wanted ? called(wanted) : (called("lake") ?? entries[0]);
  return { kind, query, entries, picked };
}

function objectsFault({ tables }: Draft): string | undefined {
  if (tables.length === 0) return "Pick at least one object.";
  return tables.map((table) => tableNameFault(table, tables)).find(Boolean);
}

/** Makes a job, or with `entry` changes one. */
export function Wizard({ entry }: { entry?: Entry<JobDefinition> }) {
  const [original] = useState(() => draftOf(entry));
  const [edited, setEdited] = useState(original);
  const sources = useConnections("sources", edited.source);
  const destinations = useConnections("destinations", edited.destination);
  const source = sources.picked;
  const draft = { ...edited, source: source?.name ?? "", destination: destinations.picked?.name };
  const update = (patch: Partial<Draft>) => setEdited((last) => ({ ...last, ...patch }));
  const describer = useMemo(() => new Describer(source?.name ?? ""), [source]);
  useLeaveGuard(edited !== original && edited.tables.length > 0);

  const picker = ({ kind, query, entries, picked }: typeof sources, key: keyof Draft) => (
    <Loaded query={query}>
      {() => (
        <ConnectionPicker
          kind={kind}
          entries={entries}
          value={picked?.name ?? ""}
          onChange={(name) => update({ [key]: name })}
          onEdited={query.reload}
        />
      )}
    </Loaded>
  );

  const props = { draft, update };
  const steps: Step[] = [
    {
      name: "Connection",
      title: "Which system holds the data?",
      body: picker(sources, "source"),
      blocker: source ? undefined : "Pick or add a connection.",
    },
    {
      name: "Objects",
      title: "What should be copied?",
      body: <ObjectsStep {...props} />,
      blocker: objectsFault(draft),
    },
    { name: "Columns", title: "Which columns and rows?", body: <ColumnsStep {...props} /> },
    {
      name: "Destination",
      title: "Where should the tables go?",
      body: picker(destinations, "destination"),
      blocker: destinations.picked ? undefined : "Pick or add a destination.",
    },
    {
      name: "Load",
      title: "How is each table kept current?",
      body: <LoadStep {...props} destinationType={destinations.picked?.definition.type} />,
    },
    { name: "Schedule", title: "When should it run?", body: <ScheduleStep {...props} /> },
    { name: "Review", title: "Review and save", body: <ReviewStep {...props} entry={entry} /> },
  ];

  return (
    <Page title={entry ? `Edit ${entry.name}` : "New job"}>
      <DescriberContext value={describer}>
        <Stepper steps={steps} />
      </DescriberContext>
    </Page>
  );
}

export function EditJobPage({ name }: { name: string }) {
  const entry = useQuery(name, (signal) => api.entry<JobDefinition>("jobs", name, signal));
  if (entry.data?.editable) return <Wizard entry={entry.data} />;
  return (
    <Page title={`Edit ${name}`}>
      <Loaded query={entry}>{(saved) => <WrittenByHand entry={saved} />}</Loaded>
    </Page>
  );
}
