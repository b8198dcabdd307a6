/-
Judges a compiled proof without running any of its code: `lean --run Audit.lean FILE.olean THEOREM`.

A Lean file can print what it likes, redefine `#print axioms` and switch the kernel off. So this
program reads only the file's declarations, sends each through the kernel again, and follows the
theorem to its axioms. It prints one line of JSON.
-/
import Lean
import Lean.Replay
open Lean

/-- Every constant that `start` leads to, among those that `enters` lets in. -/
def reach (env : Environment) (start : Array Name) (enters : ConstantInfo → Bool) :
    Array ConstantInfo := Id.run do
  let mut (seen, found, pending) := (({} : NameSet), (#[] : Array ConstantInfo), start)
  while !pending.isEmpty do
    let name := pending.back!
    pending := pending.pop
    if seen.contains name then continue
    seen := seen.insert name
    if let some info := (env.toKernelEnv.find? name).filter enters then
      found := found.push info
      for used in info.getUsedConstantsAsSet do pending := pending.push used
  return found

/-- In the notation of the imports alone, so that the file's own cannot disguise it. -/
def shown (env : Environment) (term : Expr) : IO String := do
  let options := ({} : Options).setBool `pp.funBinderTypes true |>.setBool `pp.deepTerms true
    -- Without its types, `2 + 2 = 5` in `Fin 1` would read as a statement about numbers.
    |>.setBool `pp.numericTypes true |>.setBool `pp.coercions.types true
  return (← PrettyPrinter.ppExprLegacy env {} {} options term).pretty 100

def audit (file : String) (name : Name) : IO Json := do
  let (data, _) ← readModuleData file
  if data.isModule then throw (.userError "Remove the `module` line: it hides proofs from the check.")
  -- With `Init` in place the file cannot bring its own `False` or `propext`.
  let imports := data.imports.push { module := `Init }
  let library ← importModules imports {} (loadExts := true)
  let own := data.constants.foldl (fun all info => all.insert info.name info) {}
  let env ← library.replay own
  let some (.thmInfo claim) := (env.toKernelEnv.find? name).filter (fun _ => own.contains name)
    | throw (.userError s!"The file has no theorem named {name}.")
  let axioms := (reach env #[name] (fun _ => true)).filter (· matches .axiomInfo _)
  let isDefinition (info : ConstantInfo) := own.contains info.name && !(info matches .thmInfo _)
  let definitions ← (reach env claim.type.getUsedConstants isDefinition).mapM fun info => do
    let value ← info.value?.mapM (shown env)
    return s!"{info.name} : {← shown env info.type}{(value.map (" := " ++ ·)).getD ""}"
  return Json.mkObj [
    ("statement", toJson (← shown env claim.type)),
    ("definitions", toJson definitions),
    ("axioms", toJson (axioms.map (·.name.toString)))]

unsafe def main (arguments : List String) : IO Unit := do
  initSearchPath (← findSysroot (← IO.appPath).toString)
  enableInitializersExecution
  let report ← try audit arguments[0]! arguments[1]!.toName
    catch error => pure (Json.mkObj [("refused", toJson error.toString)])
  IO.println report.compress
