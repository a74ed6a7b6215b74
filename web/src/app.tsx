// The interface as the service serves it.
import { render } from "preact";
import { Shell } from "./components/shell";
import { serviceSource } from "./data/service";
import { SourceContext } from "./data/source";
import { ReportPages } from "./pages/report_pages";
import { UploadPage } from "./pages/upload";
import { useRoute } from "./route";
import { DropAnywhere, DropZone } from "./upload/drop";

function App() {
  const [section] = useRoute().segments;
  return (
    <SourceContext.Provider value={serviceSource}>
      <Shell sections={{ runs: "Runs", upload: "Upload", rules: "Rules" }}>
        {section === "upload" ? <UploadPage /> : <ReportPages welcome={<DropZone />} />}
      </Shell>
      <DropAnywhere />
    </SourceContext.Provider>
  );
}

render(<App />, document.body);
