import { useState } from "react";
import { api } from "../api/api";
import type { Entry } from "../api/types";
import { navigate } from "../lib/route";
import { patched, without } from "../lib/rows";
import { useQuery } from "../lib/use_query";
import { Page } from "../shell/page";
import { Badge } from "../ui/badge";
import { Empty } from "../ui/empty";
import { Failure } from "../ui/loaded";
import { Notice } from "../ui/notice";
import { RemoveButton } from "../ui/remove_button";
import { SaveButtons } from "../ui/save_buttons";
import { WrittenByHand } from "../ui/written_by_hand";
import type { ModelDefinition } from "./draft";
import { LakeContext } from "./lake";
import { ModelSummary } from "./model_summary";
import { TargetEditor } from "./target_editor";
import { TargetList } from "./target_list";
import { useModel } from "./use_model";
import "./mapping.css";

interface Props {
  name: string;
  definition: ModelDefinition;
  entry?: Entry<unknown>;
  notes?: string[];
}

export function ModelEditor({ name, definition, entry, notes = [] }: Props) {
  const { targets, setTargets, ref, editable, dirty, save } = useModel(name, definition, entry);
  const [selected, setSelected] = useState(targets[0]?.id);
  const schema = useQuery(name, (signal) =>
    api.modelSources({ name, definition: entry ? undefined : { tables: {} } }, signal),
  );
  const target = targets.find(({ id }) => id === selected);
  const empty = targets.length === 0;

  const actions = (
    <>
      {entry?.editable && (
        <RemoveButton kind="models" name={name} onRemoved={() => navigate("mapping")}>
          The model will no longer be built. The tables that it has built stay where they are.
        </RemoveButton>
      )}
      <SaveButtons
        save={save}
        runLabel={dirty ? "Save and build" : "Build"}
        disabled={empty}
        unchanged={!dirty}
        readOnly={!editable}
      />
    </>
  );

  return (
    <Page title={name} note={dirty && <Badge tone="warn">Not saved</Badge>} actions={actions}>
      <Failure error={save.error ?? schema.error} />
      {entry && <WrittenByHand entry={entry} />}
      {notes.length > 0 && <Notice tone="plain">{notes.join("\n")}</Notice>}
      <LakeContext value={schema.data?.tables ?? []}>
        <div className="split mapping">
          <TargetList
            targets={targets}
            selected={target?.id}
            onSelect={setSelected}
            onAdd={editable ? (added) => setTargets([...targets, added]) : undefined}
          />
          {target && (
            <TargetEditor
              key={target.id}
              model={ref}
              target={target}
              others={without(targets, target.id)}
              editable={editable}
              change={(patch) => setTargets(patched(targets, target.id, patch))}
              onRemove={() => setTargets(without(targets, target.id))}
            />
          )}
          {!target && !empty && <ModelSummary model={ref} />}
          {empty && (
            <div className="card">
              <Empty icon="table" title="No target table yet">
                Add one, and pick the copied table that fills it.
              </Empty>
            </div>
          )}
        </div>
      </LakeContext>
    </Page>
  );
}
