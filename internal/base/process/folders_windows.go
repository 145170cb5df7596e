package process

import (
	"cmp"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

// installFolders lists the PATH that a new terminal would have, then where installers put programs.
func installFolders(home string) []string {
	folders := append(storedPath(registry.LOCAL_MACHINE, `SYSTEM\CurrentControlSet\Control\Session Manager\Environment`),
		storedPath(registry.CURRENT_USER, "Environment")...)
	system := systemVariables()
	local, programs := system["LOCALAPPDATA"], system["ProgramFiles"]
	return append(folders, os.Getenv("NVM_SYMLINK"), filepath.Join(programs, "nodejs"), filepath.Join(system["APPDATA"], "npm"),
		filepath.Join(local, `Volta\bin`), filepath.Join(local, "pnpm"), filepath.Join(local, `Microsoft\WinGet\Links`),
		filepath.Join(home, `.local\bin`), filepath.Join(home, `.cargo\bin`), filepath.Join(home, `.bun\bin`),
		filepath.Join(home, `.deno\bin`), filepath.Join(home, `go\bin`), filepath.Join(home, `scoop\shims`),
		filepath.Join(system["ProgramData"], `chocolatey\bin`), filepath.Join(programs, `Docker\Docker\resources\bin`),
		filepath.Join(system["SystemRoot"], "System32"))
}

func storedPath(root registry.Key, path string) []string {
	key, err := registry.OpenKey(root, path, registry.QUERY_VALUE)
	if err != nil {
		return nil
	}
	defer func() { _ = key.Close() }()
	list, _, _ := key.GetStringValue("Path")
	if expanded, err := registry.ExpandString(list); err == nil {
		list = expanded
	}
	return filepath.SplitList(list)
}

// systemVariables gives values for what a client may have stripped.
func systemVariables() map[string]string {
	values := map[string]string{"PATHEXT": ".COM;.EXE;.BAT;.CMD", "TEMP": os.TempDir(), "TMP": os.TempDir()}
	for name, id := range map[string]*windows.KNOWNFOLDERID{
		"USERPROFILE": windows.FOLDERID_Profile, "APPDATA": windows.FOLDERID_RoamingAppData,
		"LOCALAPPDATA": windows.FOLDERID_LocalAppData, "ProgramData": windows.FOLDERID_ProgramData,
		"ProgramFiles": windows.FOLDERID_ProgramFiles, "SystemRoot": windows.FOLDERID_Windows,
	} {
		known, _ := windows.KnownFolderPath(id, 0)
		values[name] = cmp.Or(os.Getenv(name), known)
	}
	values["ComSpec"] = filepath.Join(values["SystemRoot"], `System32\cmd.exe`)
	return values
}
