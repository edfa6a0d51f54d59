// Rewrites an assembly with a portable PDB in place of its .mdb: ToPdb IN OUT pdb|embedded.
// Mono's compiler writes none, so Cecil does, with the lines and locals of the .mdb.
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;
using Mono.CompilerServices.SymbolWriter;

class ToPdb
{
    static void Main(string[] args)
    {
        var module = ModuleDefinition.ReadModule(args[0]);
        var symbols = MonoSymbolFile.ReadSymbolFile(args[0] + ".mdb");
        var document = new Document(symbols.Sources[0].FileName);
        foreach (var entry in symbols.Methods) {
            var method = (MethodDefinition)module.LookupToken(entry.Token);
            var code = method.Body.Instructions.ToDictionary(i => i.Offset);
            foreach (var line in entry.GetLineNumberTable().LineNumbers.GroupBy(l => l.Offset).Select(g => g.Last()))
                method.DebugInformation.SequencePoints.Add(new SequencePoint(code[line.Offset], document) {
                    StartLine = line.IsHidden ? 0xfeefee : line.Row, EndLine = line.IsHidden ? 0xfeefee : line.Row,
                    StartColumn = line.IsHidden ? 0 : 1, EndColumn = line.IsHidden ? 0 : 2,
                });
            var whole = method.DebugInformation.Scope = new ScopeDebugInformation(code[0], null);
            var blocks = (entry.GetCodeBlocks() ?? new CodeBlockEntry[0])
                .Select(b => new ScopeDebugInformation(code[b.StartOffset], code.ContainsKey(b.EndOffset) ? code[b.EndOffset] : null)).ToList();
            blocks.ForEach(whole.Scopes.Add);
            foreach (var local in entry.GetLocals() ?? new LocalVariableEntry[0])
                (local.BlockIndex > 0 ? blocks[local.BlockIndex - 1] : whole).Variables.Add(new VariableDebugInformation(method.Body.Variables[local.Index], local.Name));
        }
        var writer = args[2] == "embedded" ? (ISymbolWriterProvider)new EmbeddedPortablePdbWriterProvider() : new PortablePdbWriterProvider();
        module.Write(args[1], new WriterParameters { SymbolWriterProvider = writer });
    }
}
