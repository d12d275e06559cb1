import { useState } from "react";
import { Button } from "../ui/button";
import { TextField } from "../ui/field";
import { Icon } from "../ui/icon";

interface Props {
  parameters?: Record<string, string>;
  onChange: (parameters?: Record<string, string>) => void;
}

/** The arguments of a CDS view or function. */
export function Parameters({ parameters = {}, onChange }: Props) {
  const [typed, setTyped] = useState({ name: "", value: "" });

  function set() {
    if (!typed.name.trim()) return;
    onChange({ ...parameters, [typed.name.trim()]: typed.value });
    setTyped({ name: "", value: "" });
  }

  function remove(name: string) {
    const { [name]: _, ...others } = parameters;
    onChange(Object.keys(others).length > 0 ? others : undefined);
  }

  return (
    <details>
      <summary>Parameters of a view or function</summary>
      <form
        className="row filter-form folded"
        onSubmit={(event) => {
          event.preventDefault();
          set();
        }}
        onBlur={({ currentTarget, relatedTarget }) => {
          if (document.hasFocus() && !currentTarget.contains(relatedTarget)) set();
        }}
      >
        <TextField
          label="Parameter"
          mono
          required
          value={typed.name}
          onChange={(name) => setTyped({ ...typed, name })}
        />
        <TextField
          label="Value"
          mono
          value={typed.value}
          onChange={(value) => setTyped({ ...typed, value })}
        />
        <Button type="submit">Set</Button>
        {Object.entries(parameters).map(([name, value]) => (
          <button key={name} type="button" className="chip" onClick={() => remove(name)}>
            {name} = {value} <Icon name="close" />
          </button>
        ))}
      </form>
    </details>
  );
}
