import { useState } from "react";
import type { Remedy, Start } from "../api/types";
import { useAction } from "../lib/use_action";
import { useProject } from "../shell/project";
import { Button } from "../ui/button";
import { Dialog } from "../ui/dialog";
import { LogonTest } from "./logon_test";
import { startAndWatch } from "./use_start";

interface Offer {
  label: string;
  options: Partial<Start>;
  /** Whether the options are added to those of the run that failed. */
  repeats?: boolean;
  /** Shown before anything starts. */
  warning: string;
}

const offers: Record<Exclude<Remedy, "test_logon"> | "backfill", Offer> = {
  run: {
    label: "Run the table",
    options: {},
    warning: "This may read the whole table from the source.",
  },
  reload: {
    label: "Reload",
    options: { full: true },
    warning: "This reads the whole table again. Stored rows and values may be replaced or lost.",
  },
  reset_position: {
    label: "Reset the position",
    options: { reset_position: true },
    warning: "This forgets the position, ends any subscription, and reads the whole table again.",
  },
  backfill: {
    label: "Backfill",
    options: { backfill: true },
    warning: "This reads the whole table again, to fill in the new columns.",
  },
  allow_mass_delete: {
    label: "Allow the deletes",
    options: { allow_mass_delete: true },
    repeats: true,
    warning: "The table will lose these rows. Go on only if they should really go.",
  },
  spend_quota: {
    label: "Spend the quota",
    options: { spend_quota: true },
    repeats: true,
    warning: "This reads the rows again, and uses up some of the source's daily jobs.",
  },
};

interface Props {
  table: string;
  remedy: Remedy | "backfill" | null;
  /** The options of the run that failed. */
  failed?: Partial<Start>;
}

/** Does what an error of a table advises, after asking. */
export function RemedyButton({ table, remedy, failed }: Props) {
  const job = table.slice(0, table.indexOf("."));
  const known = useProject().tables.some((one) => one.table === table);
  if (!remedy || !known) return null;
  if (remedy === "test_logon") return <LogonTest job={job} />;
  const offer = offers[remedy];
  const earlier = offer.repeats ? { ...failed, reset_position: false } : {};
  const start = { ...earlier, ...offer.options, job, tables: [table] };
  return <ConfirmedStart offer={offer} table={table} start={start} />;
}

function ConfirmedStart({ offer, table, start }: { offer: Offer; table: string; start: Start }) {
  const [asking, setAsking] = useState(false);
  const action = useAction(() => startAndWatch(start));
  return (
    <>
      <Button onClick={() => setAsking(true)}>{offer.label}</Button>
      {asking && (
        <Dialog
          title={`${offer.label}: ${table}`}
          confirm={offer.label}
          danger
          action={action}
          onClose={() => setAsking(false)}
        >
          <p>{offer.warning}</p>
        </Dialog>
      )}
    </>
  );
}
