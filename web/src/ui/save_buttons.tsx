import type { Action } from "../lib/use_action";
import { Button } from "./button";

interface Props {
  save: Action<[thenRun: boolean]>;
  runLabel: string;
  disabled: boolean;
  /** Only the button that runs has anything to do. */
  unchanged?: boolean;
  readOnly?: boolean;
}

/** One button that saves, and one that also starts a run. */
export function SaveButtons({ save, runLabel, disabled, unchanged, readOnly }: Props) {
  return (
    <>
      {!readOnly && (
        <Button disabled={disabled || unchanged} onClick={() => save.start(false)}>
          Save
        </Button>
      )}
      <Button
        kind="primary"
        icon="play"
        disabled={disabled}
        busy={save.busy}
        onClick={() => save.start(true)}
      >
        {runLabel}
      </Button>
    </>
  );
}
