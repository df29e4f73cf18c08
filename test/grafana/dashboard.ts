// A dashboard as JSON, by Grafana's published types. Those leave the options, overrides and units
// of a panel open, so this ties each to the type that Grafana publishes for it.
import type * as schema from '@grafana/schema';
import type * as barchart from '@grafana/schema/dist/esm/raw/composable/barchart/panelcfg/x/BarChartPanelCfg_types.gen';
import type * as bargauge from '@grafana/schema/dist/esm/raw/composable/bargauge/panelcfg/x/BarGaugePanelCfg_types.gen';
import type * as stat from '@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen';
import type * as table from '@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen';
import type * as timeseries from '@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen';
import type * as units from '@grafana/grafana-foundation-sdk/units';

// JSON has the value of an enum, and may leave out what has a default.
type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]?: Json<T[K]> } : T;
type Replace<T, With> = Omit<T, keyof With> & With;

// Grafana publishes no type for a SQL query or a data link.
type Query = { refId: string; editorMode: 'code'; format: 'table'; rawQuery: true; rawSql: string };
type DataLink = { title: string; url: string };

type Standard = Replace<
  Omit<Json<schema.FieldConfig>, 'custom'>,
  { unit?: (typeof units)[keyof typeof units]; links?: DataLink[] }
>;

type Property<Config, Prefix extends string> = {
  [K in keyof Config & string]-?: { id: `${Prefix}${K}`; value: Config[K] };
}[keyof Config & string];

type Panel<Type, Options, Custom> = Replace<
  Json<schema.Panel>,
  {
    type: Type;
    gridPos: schema.GridPos;
    targets: Query[];
    options: Json<Options>;
    fieldConfig: {
      defaults: Standard & { custom?: Json<Custom> };
      overrides: {
        matcher: { id: 'byName'; options: string };
        properties: (Property<Standard, ''> | Property<Json<Custom>, 'custom.'>)[];
      }[];
    };
  }
>;

export type Dashboard = Replace<
  Json<schema.Dashboard>,
  {
    annotations?: { list: Replace<Json<schema.AnnotationQuery>, { target: Query }>[] };
    panels: (
      | Panel<'barchart', barchart.Options, barchart.FieldConfig>
      | Panel<'bargauge', bargauge.Options, Record<never, never>>
      | Panel<'stat', stat.Options, Record<never, never>>
      | Panel<'table', table.Options, table.FieldConfig>
      | Panel<'timeseries', timeseries.Options, timeseries.FieldConfig>
    )[];
  }
>;
