# Runs the two lines on descriptor 27: the profile's start-up command, silently, and then the command.
$__bs.Startup = __bs_decode $__bs.Commands.ReadLine()
$__bs.Source = __bs_decode $__bs.Commands.ReadLine()
$__bs.Commands.Dispose()
if ($__bs.Startup) { try { . ([scriptblock]::Create($__bs.Startup)) *> $null } catch { $Error.Clear() } }

# A script block hides its last statement's $? from its caller, so one more statement keeps it.
$__bs.Succeeded = $true
$__bs.Block = [scriptblock]::Create((__bs_prepare $__bs.Source) + [Environment]::NewLine * 2 + '$__bs.Succeeded = $?')
# Write-Error would quote the line that calls the block, unless that is a first line.
. ([scriptblock]::Create('. $__bs.Block'))
# Unlike exit, this lets a table that is still being laid out be printed.
$Host.SetShouldExit((__bs_code $__bs.Succeeded))
