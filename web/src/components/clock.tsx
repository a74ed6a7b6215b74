// A duration that goes on growing between two replies. It counts from the service's own, since clocks differ.
import { useEffect, useState } from "preact/hooks";
import { time } from "../format";

export function RunningClock({ ms }: { ms: number }) {
  const [shownMs, setShownMs] = useState(ms);
  useEffect(() => {
    const toldAt = performance.now();
    setShownMs(ms);
    const timer = setInterval(() => setShownMs(ms + performance.now() - toldAt), 1000);
    return () => clearInterval(timer);
  }, [ms]);
  return <span role="timer">{time(shownMs)}</span>;
}
