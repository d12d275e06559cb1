import { useState } from "react";
import { api } from "../api/api";
import type { Entry } from "../api/types";
import { freeName, isTaken, nameFault } from "../lib/names";
import { navigate } from "../lib/route";
import { useAction } from "../lib/use_action";
import { useQuery } from "../lib/use_query";
import { startAndWatch } from "../run/use_start";
import { KEPT_HINT, useKept } from "../shell/kept";
import { useProject } from "../shell/project";
import { Code } from "../sql/highlight";
import { Card } from "../ui/card";
import { TextField } from "../ui/field";
import { Failure, Loaded } from "../ui/loaded";
import { SaveButtons } from "../ui/save_buttons";
import { definitionOf, type StepProps } from "./draft";
import { StepActions } from "./stepper";

export function ReviewStep({ draft, update, entry }: StepProps & { entry?: Entry<unknown> }) {
  const { jobs } = useProject();
  // Fixed, or the job's own name would count as taken once it is saved.
  const [taken] = useState(() => jobs.map((job) => job.name));
  const kept = useKept();
  const [typed, setTyped] = useState(draft.name || undefined);
  const offered = kept.pending ? "" : freeName(`${draft.source}_copy`, [...taken, ...kept.jobs]);
  const name = typed ?? offered;
  const [revision, setRevision] = useState(entry?.revision);
  const fault = entry ? undefined : nameFault(name, taken);
  const edit = { definition: definitionOf(draft), revision };

  const review = useQuery(
    [name, edit],
    async (signal) => (fault ? null : api.review("jobs", name, edit, signal)),
    { debounce: 250, keep: true },
  );
  const save = useAction(async (thenRun: boolean, takeOver: boolean) => {
    setRevision((await api.save("jobs", name, { ...edit, take_over: takeOver })).revision);
    if (thenRun) await startAndWatch({ job: name });
    else navigate("jobs", name);
  });

  return (
    <div className="stack padded">
      <div className="fields">
        <TextField
          label="Job name"
          hint={
            !entry && isTaken(name, kept.jobs)
              ? KEPT_HINT
              : `In SQL, a table is ${name}.${draft.tables[0]?.name}`
          }
          fault={typed === undefined ? undefined : fault}
          disabled={revision !== undefined}
          value={name}
          onChange={(text) => {
            setTyped(text);
            update({ name: text });
          }}
        />
      </div>
      <Loaded query={review} doing="Checking the job">
        {(checked) =>
          checked && (
            <Card title={checked.file}>
              <Code language="yaml" code={checked.yaml} />
            </Card>
          )
        }
      </Loaded>
      <Failure error={save.error} />
      <StepActions>
        <SaveButtons
          save={save}
          runLabel="Save and run"
          disabled={Boolean(fault || review.error)}
        />
      </StepActions>
    </div>
  );
}
