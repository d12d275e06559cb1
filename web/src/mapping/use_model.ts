import { useState } from "react";
import { api } from "../api/api";
import type { Entry } from "../api/types";
import { navigate, useLeaveGuard } from "../lib/route";
import { useAction } from "../lib/use_action";
import { startAndWatch } from "../run/use_start";
import { definitionOf, draftOf, gapIn, type ModelDefinition, type Target } from "./draft";

/** Holds a model while it is edited. Without `entry`, it is not saved yet. */
export function useModel(name: string, initial: ModelDefinition, entry?: Entry<unknown>) {
  const [draft, setDraft] = useState(() => draftOf(initial));
  const [saved, setSaved] = useState(entry && { draft, revision: entry.revision });
  const editable = entry?.editable ?? true;
  const definition = definitionOf(draft);
  const dirty = draft !== saved?.draft;
  useLeaveGuard(dirty && draft.tables.length > 0);

  const save = useAction(async (thenBuild: boolean, takeOver: boolean) => {
    for (const target of dirty ? draft.tables : []) {
      const gap = gapIn(target);
      if (gap) throw new Error(`${target.name}: ${gap}`);
    }
    if (dirty) {
      const edit = { definition, revision: saved?.revision, take_over: takeOver };
      setSaved({ draft, revision: (await api.save("models", name, edit)).revision });
    }
    if (thenBuild) await startAndWatch({ job: name });
    else if (!entry) navigate("mapping", name);
  });

  return {
    targets: draft.tables,
    setTargets: (tables: Target[]) => setDraft({ ...draft, tables }),
    // A person's file may hold what the console may not send, such as a reference.
    ref: { name, definition: editable ? definition : undefined },
    editable,
    dirty,
    save,
  };
}
