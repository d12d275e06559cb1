import { useState } from "react";
import { api } from "../api/api";
import { freeName, isTaken, nameFault } from "../lib/names";
import { useAction } from "../lib/use_action";
import { useQuery } from "../lib/use_query";
import { KEPT_HINT } from "../shell/kept";
import { Choices } from "../ui/choices";
import { Dialog } from "../ui/dialog";
import { SelectField, TextField } from "../ui/field";
import { Failure } from "../ui/loaded";
import type { ModelDefinition } from "./draft";

export interface NewModel {
  name: string;
  definition: ModelDefinition;
  notes: string[];
}

interface Props {
  taken: string[];
  keptNames: string[];
  onMade: (model: NewModel) => void;
  onClose: () => void;
}

export function NewModelDialog({ taken, keptNames, onMade, onClose }: Props) {
  const [name, setName] = useState(freeName("business", [...taken, ...keptNames]));
  const [template, setTemplate] = useState("");
  const [picked, setPicked] = useState<string>();
  const templates = useQuery("templates", api.templates);
  const places = useQuery("destinations", (signal) => api.entries("destinations", signal));
  const destinations = places.data?.items.map((entry) => entry.name) ?? [];
  const destination = picked ?? destinations[0];
  const fault = nameFault(name, taken);

  const make = useAction(async () => {
    if (fault) return;
    const start = template
      ? await api.template<ModelDefinition>(template, name)
      : { definition: {}, notes: [] };
    onMade({ name, notes: start.notes, definition: { ...start.definition, destination } });
  });

  const starts = [
    { value: "", title: "Empty", detail: "Add target tables yourself" },
    ...(templates.data?.templates ?? []).map((one) => ({
      value: one.name,
      title: one.name,
      detail: one.description,
    })),
  ];
  return (
    <Dialog title="New model" confirm="Create" action={make} onClose={onClose}>
      <TextField
        label="Name"
        hint={isTaken(name, keptNames) && KEPT_HINT}
        value={name}
        fault={fault}
        onChange={setName}
      />
      {destination && destinations.length > 1 && (
        <SelectField
          label="Destination"
          value={destination}
          options={destinations}
          onChange={setPicked}
        />
      )}
      <Choices label="Start from" value={template} choices={starts} onChange={setTemplate} />
      <Failure error={templates.error ?? places.error} />
    </Dialog>
  );
}
