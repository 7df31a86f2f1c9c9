# Types the commands as a PowerShell user would: no --, a quoted placeholder, a batch file, and --out in place of >.
param([Parameter(Mandatory)] [string] $Program)

$ErrorActionPreference = 'Stop'
$Program = (Resolve-Path $Program).Path
$folder = Join-Path ([IO.Path]::GetTempPath()) "agy smoke $PID"
Push-Location (New-Item -ItemType Directory $folder).FullName

function Assert-Exit([int] $Code) {
    if ($LASTEXITCODE -ne $Code) { throw "exit $LASTEXITCODE, where $Code was expected" }
}

try {
    & $Program run fake@1.3.3 --filter 'timeout/*' --out records
    Assert-Exit 0

    $agy = & $Program shim bin --as 1.3.3 --situation denied
    if ((& $agy --version) -ne '1.3.3') { throw 'the shim is not 1.3.3' }
    & $Program guard $agy -p hello
    Assert-Exit 1

    $wrapper = 'agy', '-p'
    if ($env:OS -eq 'Windows_NT') {
        Set-Content wrap.cmd '@agy -p %1' -Encoding Ascii
        $wrapper = , '.\wrap.cmd'
    }
    & $Program exec --as '1.3.3,latest' @wrapper ping
    Assert-Exit 0

    & $Program audit --as 1.3.3 --situation 'answer,denied' --json --out audit.json @wrapper '@PROMPT@'
    Assert-Exit 1
    $verdicts = (Get-Content audit.json -Raw | ConvertFrom-Json).verdict -join ' '
    if ($verdicts -ne 'pass false-success') { throw "the audit gave: $verdicts" }
}
finally {
    Pop-Location
    Remove-Item $folder -Recurse -Force
}
exit 0
