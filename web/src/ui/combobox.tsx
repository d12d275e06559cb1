import { type ComponentProps, type KeyboardEvent, useId, useRef, useState } from "react";
import { Input } from "./field";
import { matching, type Suggestion, SuggestionList, stepThrough } from "./suggestion_list";

type Props = Omit<ComponentProps<typeof Input>, "value"> & {
  value: string;
  suggestions: Suggestion[];
  /** While it is empty, the focus alone opens the list. */
  eager?: boolean;
  /** Called in place of `onChange` when a suggestion is taken. */
  onPick?: (value: string) => void;
  /** Enter, or leaving it, picks what is typed as it stands. */
  picksTyped?: boolean;
};

/** A text input that takes anything, and suggests as one types. */
export function Combobox({
  value,
  suggestions,
  eager,
  onChange,
  onPick = onChange,
  picksTyped,
  ...rest
}: Props) {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  /** What narrows the list, or undefined while it is closed. */
  const [filter, setFilter] = useState<string>();
  const [active, setActive] = useState(-1);
  const shown = filter === undefined ? [] : matching(suggestions, filter);
  const unpicked = picksTyped ? value.trim() : "";

  function show(narrowedBy?: string) {
    setFilter(narrowedBy);
    setActive(-1);
  }

  function pick(picked: string) {
    onPick(picked);
    show();
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = stepThrough(event.key, active, shown.length);
    const current = shown[active] ?? shown.find((suggestion) => suggestion.value === value);
    if (event.key === "ArrowDown" && shown.length === 0) show("");
    else if (step !== undefined) setActive(step);
    else if (event.key === "Enter" && current) pick(current.value);
    else if (event.key === "Enter" && unpicked) pick(unpicked);
    else if (event.key === "Escape" && shown.length > 0) show();
    else return;
    event.preventDefault();
  }

  return (
    <>
      <Input
        mono
        ref={input}
        role="combobox"
        aria-autocomplete="list"
        aria-controls={id}
        aria-expanded={shown.length > 0}
        aria-activedescendant={active >= 0 ? `${id}-${active}` : undefined}
        value={value}
        onChange={(typed) => {
          onChange(typed);
          show(typed);
        }}
        onClick={() => show("")}
        onBlur={() => (unpicked && document.hasFocus() ? pick(unpicked) : show())}
        onKeyDown={onKeyDown}
        {...rest}
        onFocus={(event) => {
          if (eager && value === "") show("");
          rest.onFocus?.(event);
        }}
      />
      {shown.length > 0 && (
        <SuggestionList id={id} anchor={input} items={shown} active={active} onPick={pick} />
      )}
    </>
  );
}
