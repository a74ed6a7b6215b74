import { Empty } from "../components/layout";
import { link } from "../route";

export function NotFound() {
  return (
    <Empty title="There is no page at this address">
      <a href={link(["runs"])}>Go to the runs</a>
    </Empty>
  );
}
