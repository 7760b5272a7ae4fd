<?xml version="1.0" encoding="UTF-8"?>
<customUI xmlns="http://schemas.microsoft.com/office/2009/07/customui">
  <ribbon>
    <tabs>
      <tab id="AkaikeTab" label="Akaike">
        <group id="AkaikeReport" label="Report">
          <button id="ReportSelection" label="Selection" size="large" imageMso="TableSelect" onAction="AkaikeButton" screentip="Report on the selected table"/>
          <button id="ReportWorkbook" label="Workbook" size="large" imageMso="CreateReport" onAction="AkaikeButton" screentip="Report on every table in this workbook"/>
          <menu id="Export" label="Export" size="large" imageMso="FileSaveAs" screentip="Report in another format">
            <menuSeparator id="SelectionFormats" title="The selected table"/>
            <button id="SelectionDocx" label="Word document" onAction="AkaikeButton"/>
            <button id="SelectionTex" label="LaTeX table" onAction="AkaikeButton"/>
            <button id="SelectionCsv" label="CSV table" onAction="AkaikeButton"/>
            <menuSeparator id="WorkbookFormats" title="Every table in this workbook"/>
            <button id="WorkbookDocx" label="Word document" onAction="AkaikeButton"/>
            <button id="WorkbookTex" label="LaTeX table" onAction="AkaikeButton"/>
            <button id="WorkbookCsv" label="CSV table" onAction="AkaikeButton"/>
          </menu>
        </group>
        <group id="AkaikeLearn" label="Help">
          <button id="Why" label="Why This Error?" size="large" imageMso="ErrorChecking" onAction="AkaikeButton" screentip="Say why the selected cell failed"/>
          <button id="Samples" label="Samples" size="large" imageMso="FileOpen" onAction="AkaikeButton" screentip="Open the folder of sample workbooks"/>
          <button id="SelfCheck" label="Self-Check" size="large" imageMso="AcceptInvitation" onAction="AkaikeButton" screentip="Show PASS or FAIL for each function"/>
          <button id="Help" label="Help" size="large" imageMso="Help" onAction="AkaikeButton" screentip="Open the function reference"/>
        </group>
      </tab>
    </tabs>
  </ribbon>
</customUI>
