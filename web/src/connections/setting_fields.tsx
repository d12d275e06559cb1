import type { ReactNode } from "react";
import type { Definition } from "../api/types";
import type { Form, Setting } from "./form";
import { SettingField } from "./setting_field";
import { settingsInUse } from "./settings";

interface Props {
  form: Form;
  definition: Definition;
  /** The keys under which the server holds a secret. */
  secrets: string[];
  onChange: (definition: Definition) => void;
  /** Fields that come before the form's own. */
  children: ReactNode;
}

export function SettingFields({ form, definition, secrets, onChange, children }: Props) {
  const settings = settingsInUse(form, definition).filter((setting) => setting.label);
  const folded = settings.filter((setting) => setting.advanced);
  const fieldFor = (setting: Setting) => (
    <SettingField
      key={setting.key}
      setting={setting}
      definition={definition}
      saved={secrets.includes(setting.key)}
      onChange={onChange}
    />
  );
  return (
    <>
      <div className="fields">
        {children}
        {settings.filter((setting) => !setting.advanced).map(fieldFor)}
      </div>
      {folded.length > 0 && (
        <details>
          <summary>More settings</summary>
          <div className="fields folded">{folded.map(fieldFor)}</div>
        </details>
      )}
      {settings.some((setting) => setting.secret) && (
        <p className="muted small">
          Secrets go to a private file that git ignores, and are never shown again. A changed host
          or user needs them typed anew.
        </p>
      )}
    </>
  );
}
