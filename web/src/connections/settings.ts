import type { Definition } from "../api/types";
import type { Form, Setting } from "./form";

/** `key` may lead into a map, as `limits.connections` does. */
export function readSetting(definition: Definition, key: string): string {
  const [outer = "", inner] = key.split(".");
  const value = inner ? (definition[outer] as Definition | undefined)?.[inner] : definition[outer];
  return typeof value === "string" ? value : "";
}

/** An empty value takes the key out. */
export function withSetting(definition: Definition, key: string, value: string | null): Definition {
  const [outer = "", inner] = key.split(".");
  const { [outer]: old, ...others } = definition;
  if (!inner) return value === "" ? others : { ...definition, [outer]: value };
  const map = withSetting((old as Definition | undefined) ?? {}, inner, value);
  return Object.keys(map).length === 0 ? others : { ...definition, [outer]: map };
}

export function settingsInUse(form: Form, definition: Definition): Setting[] {
  const isInUse = (setting: Setting): boolean =>
    setting.when.every(({ key, prefixes }) => {
      const other = form.settings.find((any) => any.key === key);
      const value = (other && isInUse(other) && readSetting(definition, key)) || other?.usual || "";
      return prefixes.some((prefix) => value.trim().toLowerCase().startsWith(prefix));
    });
  return form.settings.filter(isInUse);
}

/** Drops what the form no longer shows, saved secrets too, and blanks around all but secrets. */
export function tidied(form: Form, definition: Definition, savedSecrets: string[]): Definition {
  const inUse = settingsInUse(form, definition);
  return form.settings.reduce((result, { key, secret }) => {
    if (!inUse.some((setting) => setting.key === key)) {
      return withSetting(result, key, savedSecrets.includes(key) ? null : "");
    }
    const value = readSetting(result, key);
    return secret || !value.trim() ? result : withSetting(result, key, value.trim());
  }, definition);
}
