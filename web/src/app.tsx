// The interface as the service serves it.
import { render } from "preact";
import { SessionMenu } from "./components/session_menu";
import { Shell } from "./components/shell";
import { serviceSource } from "./data/service";
import { SourceContext } from "./data/source";
import { AlertsPage, IncidentPage } from "./history/alerts";
import { ComparePage } from "./history/compare";
import { PipelinePage } from "./history/pipeline";
import { PipelinesPage } from "./history/pipelines";
import { ReportPages } from "./pages/report_pages";
import { UploadPage } from "./pages/upload";
import { useRoute } from "./route";
import { DropAnywhere, DropZone } from "./upload/drop";

const sections = { runs: "Runs", pipelines: "Pipelines", alerts: "Alerts", upload: "Upload", rules: "Rules" };

function Page() {
  const [section, name] = useRoute().segments;
  switch (section) {
    case "upload":
      return <UploadPage />;
    case "pipelines":
      return name === undefined ? <PipelinesPage /> : <PipelinePage name={name} />;
    case "compare":
      return <ComparePage />;
    case "alerts":
      return name === undefined ? <AlertsPage /> : <IncidentPage id={name} />;
    default:
      return <ReportPages welcome={<DropZone />} />;
  }
}

render(
  <SourceContext.Provider value={serviceSource}>
    <Shell sections={sections} menu={<SessionMenu />}>
      <Page />
    </Shell>
    <DropAnywhere />
  </SourceContext.Provider>,
  document.body,
);
