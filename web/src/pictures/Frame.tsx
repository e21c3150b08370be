import { useEffect, useRef, useState } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { COLOURS, short, type Axis, type Drawing, type Range } from "./drawing";

interface View {
  x: Range;
  y: Range;
}

// What the axes take of the frame.
const MARGINS = { width: 118, height: 72 };

const colour = (name: string) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const span = ([least, most]: Range) => most - least;

// uPlot's own dates are American.
const worldwide = (template: string) =>
  template
    .replace("{M}/{D}", "{D} {MMM}")
    .replace("/{YY}", " {YYYY}")
    .replace(/\{h\}(:\{mm\})?\{aa\}/, "{HH}:{mm}");

function axisOptions({ label, format, isTime }: Axis, size: number): uPlot.Axis {
  const font = `12px ${colour("sans")}`;
  const lines = { stroke: colour("line"), width: 1 };
  const number = (value: number) => format?.(value) ?? String(Number(value.toPrecision(12)));
  return {
    ...{ label, size, font, labelFont: font, labelSize: 24, stroke: colour("text"), grid: lines, ticks: lines },
    ...(!isTime && { values: (_, ticks) => ticks.map(number), space: size > 50 ? 36 : 80 }),
    ...(format && { incrs: [1e-4, 1e-3, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 90] }),
  };
}

// A map keeps its shape: it widens its view where that shows more of the globe, and else takes less of the frame.
function fitted(view: View, aspect: number | undefined, width: number, height: number) {
  if (!aspect) return { view, width, height };
  const [across, up] = [width - MARGINS.width, height - MARGINS.height];
  const scale = Math.min(across / (span(view.x) * aspect), up / span(view.y));
  const around = (own: Range, size: number): Range => [(own[0] + own[1] - size) / 2, (own[0] + own[1] + size) / 2];
  const x = around(view.x, Math.max(span(view.x), Math.min(360, across / scale / aspect)));
  const y = around(view.y, up / scale).map((lat) => Math.max(-90, Math.min(90, lat))) as Range;
  return { view: { x, y }, width: span(x) * aspect * scale + MARGINS.width, height: span(y) * scale + MARGINS.height };
}

function createPlot(
  host: HTMLElement,
  drawing: Drawing,
  wanted: View,
  onZoom: (view: View) => void,
  onRead: (text?: string) => void,
) {
  const { view, width, height } = fitted(wanted, drawing.aspect, host.clientWidth, host.clientHeight);
  const draw = (plot: uPlot) => {
    const { ctx: context, bbox } = plot;
    const scale = (key: "x" | "y") => {
      const [from, to] = view[key].map((end) => plot.valToPos(end, key, true));
      return (value: number) => from + ((value - view[key][0]) * (to - from)) / span(view[key]);
    };
    context.save();
    context.beginPath();
    context.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    context.clip();
    drawing.paint({ context, x: scale("x"), y: scale("y"), pixel: devicePixelRatio, colour });
    context.restore();
  };
  const setSelect = (plot: uPlot) => {
    const { left, top, width: across, height: up } = plot.select;
    const between = (key: string, ends: number[]) =>
      ends.map((end) => plot.posToVal(end, key)).toSorted((a, b) => a - b) as Range;
    if (across > 8 && up > 8) onZoom({ x: between("x", [left, left + across]), y: between("y", [top, top + up]) });
  };
  const setCursor = (plot: uPlot) => {
    const { left = -1, top = -1 } = plot.cursor;
    const pixels: Range = [plot.over.clientWidth / span(view.x), plot.over.clientHeight / span(view.y)];
    onRead(left < 0 ? undefined : drawing.read?.(plot.posToVal(left, "x"), plot.posToVal(top, "y"), pixels));
  };
  const options: uPlot.Options = {
    width,
    height,
    padding: [8, 22, 0, 0],
    legend: { show: false },
    cursor: { x: false, y: false, points: { show: false }, drag: { x: true, y: true, setScale: false } },
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
    fmtDate: (template) => uPlot.fmtDate(worldwide(template)),
    scales: {
      x: { time: !!drawing.x.isTime, range: view.x },
      y: { range: view.y, dir: drawing.y.isDownwards ? -1 : 1 },
    },
    axes: [axisOptions(drawing.x, 40), axisOptions(drawing.y, 72)],
    series: [{}, { paths: () => null, points: { show: false } }],
    hooks: { draw: [draw], setSelect: [setSelect], setCursor: [setCursor] },
  };
  return new uPlot(options, [view.x, view.y], host);
}

/** The axes, the legend and the zoom of a drawing. */
export function Frame({ drawing, title, theme }: { drawing: Drawing; title: string; theme: string }) {
  const host = useRef<HTMLDivElement>(null);
  const [zoom, setZoom] = useState<View>();
  const [reading, setReading] = useState<string>();

  useEffect(() => {
    let plot: uPlot | undefined;
    const observer = new ResizeObserver(([{ target, contentRect }]) => {
      plot?.destroy();
      const view = zoom ?? { x: drawing.x.range, y: drawing.y.range };
      plot =
        contentRect.height > MARGINS.height
          ? createPlot(target as HTMLElement, drawing, view, setZoom, setReading)
          : undefined;
    });
    observer.observe(host.current!);
    return () => {
      observer.disconnect();
      plot?.destroy();
    };
  }, [drawing, zoom, theme]);

  const { legend, x, y } = drawing;
  return (
    <figure>
      <div
        className="plot"
        ref={host}
        role="img"
        aria-label={`${title}: ${legend?.label ?? y.label} by ${legend ? "place" : x.label}`}
      />
      <figcaption className="row">
        <span className="muted spacer">{reading ?? [drawing.note, "Drag to zoom."].join(" ")}</span>
        {zoom && <button onClick={() => setZoom(undefined)}>Zoom out</button>}
        {legend && (
          <>
            <span>{legend.label}</span>
            <span className="muted">{short(legend.range[0])}</span>
            <span className="ramp" style={{ background: `linear-gradient(to right, ${COLOURS.join()})` }} />
            <span className="muted">{short(legend.range[1])}</span>
          </>
        )}
      </figcaption>
    </figure>
  );
}
