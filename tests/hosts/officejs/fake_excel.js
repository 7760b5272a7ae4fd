// Stands in for the native side of Excel for Windows, behind window.external. office.js itself runs unchanged.
// The protocol is undocumented, so package.json pins office.js.
{
  const CUSTOM_FUNCTION_EVENT = 33, INVOCATION_MESSAGE = 1000, ALLOW_ERROR_FLAG = 4;
  const ERROR_TEXTS = { 1: "#N/A", 6: "#NUM!", 7: "#VALUE!" };
  const toSafeArray = (items) => ({ toArray: () => items });
  const resolvers = new Map(), sheets = new Map(), references = [];
  const { promise: ready, resolve: markReady } = Promise.withResolvers();
  let raiseEvent, invocationCount = 0;

  const isError = (value) => /^#[A-Z]/.test(value);
  const formatCell = (row, column) => String.fromCharCode(65 + column) + (row + 1);
  const parseCell = (text) => [Number(text.slice(1)) - 1, text.charCodeAt(0) - 65];

  class Sheet {
    values = new Map();
    formulas = new Map();
    hiddenRows = new Set();
    constructor(name) { this.Name = this.Id = name; sheets.set(name, this); }
    GetRange(address) {
      const [[top, left], [bottom, right] = [top, left]] = address.replaceAll("$", "").split(":").map(parseCell);
      return new Range(this, top, left, bottom - top + 1, right - left + 1);
    }
    GetRangeByIndexes(...bounds) { return new Range(this, ...bounds); }
    Activate() {}
    Delete() { sheets.delete(this.Name); }
  }

  class Range {
    constructor(Worksheet, RowIndex, ColumnIndex, height, width) {
      Object.assign(this, { Worksheet, RowIndex, ColumnIndex, height, width, CellCount: height * width });
      this._ReferenceId = `range${references.push(this) - 1}`;
    }
    mapCells(getItem) {
      return Array.from({ length: this.height }, (_, row) => Array.from({ length: this.width }, (_, column) =>
        getItem(formatCell(this.RowIndex + row, this.ColumnIndex + column), row, column)));
    }
    get Address() {
      const cells = this.mapCells(String).flat(), name = this.Worksheet.Name;
      const prefix = /\W/.test(name) ? `'${name.replaceAll("'", "''")}'` : name;
      return `${prefix}!${cells[0]}${cells.length > 1 ? `:${cells.at(-1)}` : ""}`;
    }
    get Values() { return this.mapCells((cell) => this.Worksheet.values.get(cell) ?? ""); }
    set Values(rows) { this.mapCells((cell, row, column) => this.Worksheet.values.set(cell, rows[row][column] ?? "")); }
    get ValueTypes() {
      return this.Values.map((cells) => cells.map((value) => (value === "" ? "Empty" : isError(value) ? "Error" : "Double")));
    }
    get Formulas() { return this.mapCells((cell) => this.Worksheet.formulas.get(cell) ?? this.Worksheet.values.get(cell) ?? ""); }
    set Formulas([[formula]]) {
      this.Worksheet.formulas.set(formatCell(this.RowIndex, this.ColumnIndex), formula);
      this.Calculate();
    }
    get RowHidden() { return this.GetRowProperties().some((row) => row.rowHidden) ? null : false; }
    GetRowProperties() { return this.Values.map((_, row) => ({ rowHidden: this.Worksheet.hiddenRows.has(this.RowIndex + row) })); }
    GetUsedRangeOrNullObject() {
      const filled = this.mapCells(String).flat().filter((cell) => (this.Worksheet.values.get(cell) ?? "") !== "").map(parseCell);
      if (!filled.length) return null;
      const findCorner = (select) => formatCell(...[0, 1].map((axis) => select(...filled.map((cell) => cell[axis]))));
      return this.Worksheet.GetRange(`${findCorner(Math.min)}:${findCorner(Math.max)}`);
    }
    GetSurroundingRegion() { return this.Worksheet.GetRange("A1:Z99").GetUsedRangeOrNullObject() ?? this; }
    Calculate() {
      const [, name, argumentText] = /^=AKAIKE\.(\w+)\((.*)\)$/.exec(this.Formulas[0][0]) ?? [];
      if (!name) return;
      this.Values = [["#BUSY!"]];
      const args = [...`${argumentText},`.matchAll(/((?:"[^"]*"|\{(?:"[^"]*"|[^}])*\}|[^,])*),/g)].map(([, text]) => this.parseArgument(text));
      host.invoke([[name, args.map((item) => item.value), this.Address, args.map((item) => item.address ?? "")]]).then(([result]) => {
        const rows = result.error ? [[result.error]] : result;
        new Range(this.Worksheet, this.RowIndex, this.ColumnIndex, rows.length, rows[0].length).Values = rows;
      });
    }
    parseArgument(text) {
      if (!text) return { value: null };
      if (!/^[^"{]*[A-Z]\$?\d+$/.test(text)) {
        const rows = text.replace(/"[^"]*"|[{}]|;|TRUE|FALSE/g, (token) =>
          token[0] === '"' ? token : token === ";" ? "],[" : token.length > 1 ? token.toLowerCase() : "");
        return { value: JSON.parse(`[[${rows}]]`) };
      }
      const range = this.Worksheet.GetRange(text.split("!").at(-1));
      const convertCell = (value) => (value === "" ? host.blankValue : isError(value) ? { type: "CustomFunctionError", code: value } : value);
      return { value: range.Values.map((cells) => cells.map(convertCell)), address: host.omitsAddresses ? "" : range.Address };
    }
    _KeepReference() {}
  }

  const sheet = new Sheet("Zoë's data");
  const host = (window.fakeExcel = {
    ready,
    sheet,
    sheets,
    selection: "A1",
    blankValue: null,
    omitsAddresses: false,
    /** Each call is [name, arguments, calling cell, argument addresses]. Resolves to rows, or {error, message}. */
    invoke(calls) {
      const results = [];
      const entries = calls.map(([name, args, address = "Sheet1!A1", addresses = []]) => {
        results.push(new Promise((resolve) => resolvers.set(++invocationCount, resolve)));
        return [1, INVOCATION_MESSAGE, "", JSON.stringify([invocationCount, name, args, address, ALLOW_ERROR_FLAG, addresses])];
      });
      raiseEvent(CUSTOM_FUNCTION_EVENT, toSafeArray(entries));
      return Promise.all(results);
    },
  });

  const workbook = {
    Name: "Book1.xlsx",
    Worksheets: { Add: () => new Sheet(`Sheet${sheets.size + 1}`), GetItem: (name) => sheets.get(name) ?? throwItemNotFound() },
    GetSelectedRange: () => sheet.GetRange(host.selection),
    GetActiveCell: () => sheet.GetRange(host.selection.split(":")[0]),
    _GetObjectByReferenceId: (id) => references[Number(id.slice(5))],
    _RemoveReference() {},
    Application: { CreateWorkbook: (base64) => ({ Open: () => void (host.openedWorkbook = base64) }) },
    _SetOsfControlContainerReadyForCustomFunctions: markReady,
    SetInvocationArrayResults(results) {
      for (const [id, isSuccess, value, code] of results) resolvers.get(id)(isSuccess ? value : { error: ERROR_TEXTS[code], message: value });
    },
  };

  function throwItemNotFound() {
    throw new Error("The requested resource doesn't exist.");
  }

  function executeRequest({ Actions, ObjectPaths }) {
    const [GLOBAL, NEW_OBJECT, METHOD, PROPERTY, INDEXER] = [1, 2, 3, 4, 5];
    const [INSTANTIATE, QUERY, CALL, SET] = [1, 2, 3, 4];
    const objects = new Map();
    function resolvePath(id) {
      const { ObjectPathType: type, Name, ParentObjectPathId, ArgumentInfo } = ObjectPaths[id], args = ArgumentInfo?.Arguments ?? [];
      if (!objects.has(id)) {
        const parent = ParentObjectPathId ? resolvePath(ParentObjectPathId) : workbook;
        if (type === GLOBAL || type === NEW_OBJECT) objects.set(id, workbook);
        else if (type === METHOD) objects.set(id, parent[Name](...args));
        else if (type === PROPERTY) objects.set(id, parent[Name]);
        else objects.set(id, type === INDEXER ? parent.GetItem(...args) : workbook._GetObjectByReferenceId(Name));
      }
      return objects.get(id);
    }
    return Actions.flatMap(({ Id: ActionId, ActionType: type, Name, ObjectPathId, ArgumentInfo, QueryInfo }) => {
      const target = ObjectPathId ? resolvePath(ObjectPathId) : null, args = ArgumentInfo?.Arguments ?? [];
      if (type === SET) target[Name] = args[0];
      if (type === CALL) return { ActionId, Value: target?.[Name]?.(...args) };
      if (type !== INSTANTIATE && type !== QUERY) return [];
      const names = ["Id", "_ReferenceId", ...(QueryInfo?.Select ?? []).map((name) => name[0].toUpperCase() + name.slice(1))];
      return { ActionId, Value: target && Object.fromEntries(names.map((name) => [name, target[name]])) };
    });
  }

  const context = {
    GetAppType: 1, GetSolutionRef: "akaike", GetAppVersionMajor: 16, GetAppVersionMinor: 1, GetAppUILocale: "en-US",
    GetAppDataLocale: "en-US", GetDocUrl: "Book1.xlsx", GetAppCapabilities: 0, GetActivationMode: 1,
    GetControlIntegrationLevel: 0, GetSolutionToken: "", GetSettings: { Read() {} },
    GetSupportedMatrix: JSON.stringify({ excelapi: 1.9, customfunctions: 1.8, customfunctionsruntime: 1.3, sharedruntime: 1.1 }),
  };
  window.external = {
    GetHostInfo: () => "Excel$Win32$16.01$en-US$$$disableLogging$3",
    GetContext: () => Object.fromEntries(Object.entries(context).map(([name, value]) => [name, () => value])),
    RegisterEvent(eventId, _target, handler, callback) {
      if (eventId === CUSTOM_FUNCTION_EVENT) raiseEvent = handler;
      setTimeout(() => callback(toSafeArray([0])));
    },
    Execute(_methodId, [fields], callback) {
      let response;
      try {
        response = { Results: executeRequest(JSON.parse(fields.find((field) => String(field).includes('"Actions"')))) };
      } catch (error) {
        response = { Error: { Code: "ItemNotFound", Message: error.message } };
      }
      setTimeout(() => callback(toSafeArray([0, 200, [], JSON.stringify(response)])));
    },
  };
}
