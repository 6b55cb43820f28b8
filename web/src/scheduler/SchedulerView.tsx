import { Configuration } from "./Configuration";
import { Timings } from "./Timings";

export function SchedulerView() {
  return (
    <div class="page scheduler">
      <header class="heading">
        <h1>Scheduler</h1>
      </header>
      <div class="columns">
        <Configuration />
        <Timings />
      </div>
    </div>
  );
}
