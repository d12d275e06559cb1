import type { Mark } from "../api/types";
import { SelectField } from "../ui/field";
import { labelOf } from "./watermarks";

interface Props {
  label: string;
  hint?: string;
  fault?: string;
  mark?: Mark;
  offered: Mark[];
  /** The label of choosing none. */
  none: string;
  onChange: (mark?: Mark) => void;
}

export function MarkSelect({ label, hint, fault, mark, offered, none, onChange }: Props) {
  const byLabel = new Map([...offered, ...(mark ? [mark] : [])].map((one) => [labelOf(one), one]));
  return (
    <SelectField
      label={label}
      hint={hint}
      fault={fault}
      value={mark ? labelOf(mark) : ""}
      options={[["", none], ...byLabel.keys()]}
      onChange={(picked) => onChange(byLabel.get(picked))}
    />
  );
}
