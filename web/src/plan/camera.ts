// Panning and zooming over a plan.
import { select } from "d3-selection";
import { zoom, zoomIdentity, type D3ZoomEvent } from "d3-zoom";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Layout } from "./layout";

const maxScale = 1.6;
const fitMargin = 40;

export function useCamera() {
  const canvas = useRef<HTMLDivElement>(null);
  const [transform, setTransform] = useState(zoomIdentity);
  const [size, setSize] = useState({ width: 0, height: 0 });

  const moves = useMemo(() => {
    const behaviour = zoom<HTMLDivElement, unknown>()
      .scaleExtent([0.001, maxScale])
      // A bare wheel scrolls the page. A pinch on a touchpad arrives with ctrlKey.
      .filter((event: MouseEvent) => (event.type === "wheel" ? event.ctrlKey || event.metaKey : !event.button))
      .wheelDelta((event: WheelEvent) => -Math.max(-0.25, Math.min(0.25, event.deltaY * 0.02)))
      .on("zoom", (event: D3ZoomEvent<HTMLDivElement, unknown>) => setTransform(event.transform));
    const target = () => select(canvas.current as HTMLDivElement);
    const centreOn = (x: number, y: number, scale?: number) => {
      if (scale) behaviour.scaleTo(target(), scale);
      behaviour.translateTo(target(), x, y);
    };
    const fittingScale = ({ width, height }: Layout) => {
      const { clientWidth = 0, clientHeight = 0 } = canvas.current ?? {};
      return Math.min(1, (clientWidth - fitMargin) / width, (clientHeight - fitMargin) / height);
    };
    return {
      attach: () => target().call(behaviour),
      centreOn,
      fittingScale,
      fit: (layout: Layout) => centreOn(layout.width / 2, layout.height / 2, fittingScale(layout)),
      zoomBy: (factor: number) => behaviour.scaleBy(target(), factor),
    };
  }, []);

  useLayoutEffect(() => {
    const element = canvas.current as HTMLDivElement;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    measure();
    moves.attach();
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, [moves]);

  const [x, y] = transform.invert([0, 0]);
  const visible = { x, y, width: size.width / transform.k, height: size.height / transform.k };
  return { canvas, transform, visible, moves };
}

export type Camera = ReturnType<typeof useCamera>;
