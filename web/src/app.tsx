import { render } from "preact";
import "./styles/index.css";

render(<a href="api/v1/runs">Runs</a>, document.body);
