import { useState } from "react";
import { api } from "../api/api";
import type { ConnectionKind } from "../api/types";
import { TestResult } from "../connections/test_result";
import { useAction } from "../lib/use_action";
import { useQuery } from "../lib/use_query";
import { useProject } from "../shell/project";
import { Button } from "../ui/button";
import { Dialog } from "../ui/dialog";
import { Loaded } from "../ui/loaded";

function ConnectionTest({ kind, name }: { kind: ConnectionKind; name: string }) {
  const test = useAction((resend: boolean) => api.test(kind, name, resend));
  return (
    <>
      <Button busy={test.busy} onClick={() => test.start(false)}>
        Test {name}
      </Button>
      <TestResult result={test.result} error={test.error} onResend={() => test.start(true)} />
    </>
  );
}

function LogonDialog({ job, onClose }: { job: string; onClose: () => void }) {
  const source = useProject().jobs.find(({ name }) => name === job)?.source;
  const destinations = useQuery("destinations", (signal) => api.entries("destinations", signal));
  const close = useAction(async () => onClose());
  return (
    <Dialog title="Test the logon" confirm="Done" action={close} onClose={onClose}>
      <p>Correct the logon first. Runs stay blocked until a test of its connection passes.</p>
      {source && <ConnectionTest kind="sources" name={source} />}
      <Loaded query={destinations}>
        {({ items }) =>
          items.map(({ name }) => <ConnectionTest key={name} kind="destinations" name={name} />)
        }
      </Loaded>
    </Dialog>
  );
}

/** Tests the connections of a job whose logon was rejected. */
export function LogonTest({ job }: { job: string }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)}>Test the logon</Button>
      {open && <LogonDialog job={job} onClose={() => setOpen(false)} />}
    </>
  );
}
