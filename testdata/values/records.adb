--  Ada's arrays, ranges and records, in scope at a crash.
procedure Records is
   type Fix is delta 0.125 range 0.0 .. 100.0;
   type Bits is array (1 .. 10) of Boolean with Pack;
   type Colour is (Red, Green, Blue);
   type Vector is array (Integer range <>) of Integer;
   type Biased is range 100 .. 107 with Size => 3;
   type Octal is range 0 .. 7;
   type Packed is record Digit : Octal; Flag : Boolean; end record with Pack;
   type Buffer (N : Natural) is record Text : String (1 .. N); After : Integer; end record;
   type Shape (Kind : Colour := Red) is record
      Id : Integer;
      case Kind is
         when Red => Side : Integer;
         when others => Width, Height : Integer;
      end case;
   end record;

   procedure Show (Passed : Vector; Word : String) is
      procedure Send (Signal : Integer) with Import, Convention => C, External_Name => "raise";
   begin
      Send (5);
   end Show;

   Price : Fix := 1.5;
   Flags : Bits := (2 => True, others => False);
   Shifted : Vector (-1 .. 1) := (7, 8, 9);
   Small : Biased := 103;
   Tight : Packed := (7, True);
   Held : Buffer := (3, "abc", 9);
   Figure : Shape := (Green, 1, 2, 3);
   Grid : array (1 .. 2, 1 .. 2) of Integer := ((1, 2), (3, 4));
begin
   Show (Shifted, "hello");
end Records;
