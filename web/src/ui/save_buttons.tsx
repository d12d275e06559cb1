import { useState } from "react";
import { ApiError } from "../api/request";
import { capitalise } from "../lib/format";
import type { Action } from "../lib/use_action";
import { Button } from "./button";
import { Dialog } from "./dialog";

interface Props {
  save: Action<[thenRun: boolean, takeOver: boolean]>;
  runLabel: string;
  disabled: boolean;
  /** Only the button that runs has anything to do. */
  unchanged?: boolean;
  readOnly?: boolean;
}

/** One button that saves, and one that also starts a run. They ask before taking over kept tables. */
export function SaveButtons({ save, runLabel, disabled, unchanged, readOnly }: Props) {
  const [pressed, setPressed] = useState<{ thenRun: boolean }>();
  const { error } = save;

  function press(thenRun: boolean) {
    setPressed({ thenRun });
    save.start(thenRun, false);
  }

  return (
    <>
      {!readOnly && (
        <Button disabled={disabled || unchanged} onClick={() => press(false)}>
          Save
        </Button>
      )}
      <Button
        kind="primary"
        icon="play"
        disabled={disabled}
        busy={save.busy}
        onClick={() => press(true)}
      >
        {runLabel}
      </Button>
      {pressed && error instanceof ApiError && error.kind === "kept" && (
        <Dialog
          title="Take over kept tables?"
          confirm="Take them over"
          danger
          action={{ busy: save.busy, start: () => save.start(pressed.thenRun, true) }}
          onClose={() => setPressed(undefined)}
        >
          <p>{capitalise(error.message)}.</p>
        </Dialog>
      )}
    </>
  );
}
