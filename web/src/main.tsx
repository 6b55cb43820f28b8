import { render } from "preact";
import { App } from "./shell/App";
import { followCluster } from "./state/connection";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/map.css";
import "./styles/heat.css";
import "./styles/tables.css";
import "./styles/detail.css";
import "./styles/decision.css";

followCluster();
render(<App />, document.getElementById("app") as HTMLElement);
