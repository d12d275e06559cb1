import type { Definition } from "../api/types";
import { Checkbox, SelectField, TextField } from "../ui/field";
import type { Setting } from "./form";
import { readSetting, withSetting } from "./settings";

interface Props {
  setting: Setting;
  definition: Definition;
  /** The server holds a secret under this key. */
  saved: boolean;
  onChange: (definition: Definition) => void;
}

export function SettingField({ setting, definition, saved, onChange }: Props) {
  const { key, label, options, secret, usual } = setting;
  const value = readSetting(definition, key);
  const set = (next: string | null) => onChange(withSetting(definition, key, next));
  if (options) {
    return (
      <SelectField
        label={label}
        options={options}
        value={value || usual}
        onChange={(picked) => set(picked === usual ? "" : picked)}
      />
    );
  }
  const forgotten = definition[key] === null;
  const forget = (
    <Checkbox checked={forgotten} onChange={(checked) => set(checked ? null : "")}>
      Forget the saved one
    </Checkbox>
  );
  return (
    <TextField
      label={label}
      type={secret ? "password" : "text"}
      autoComplete={secret ? "new-password" : "off"}
      required={setting.required}
      placeholder={saved && !forgotten ? "Saved; type to replace it" : setting.placeholder}
      hint={saved ? forget : undefined}
      value={value}
      onChange={set}
    />
  );
}
