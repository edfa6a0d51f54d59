! Every kind of Fortran array and string, in scope at a crash.
module shapes
  implicit none
  type point
    integer :: x, y
  end type
  type bag
    integer :: id
    integer, allocatable :: items(:)
    character(len=:), allocatable :: label
  end type
  integer :: tally = 42
  real, allocatable :: levels(:)
contains
  subroutine show(section, word, sized, n, unsized, ranked, column, absent, names, backwards)
    integer, intent(in) :: section(:), n, sized(n, 2), unsized(*), ranked(..), column(:), backwards(0:)
    integer, intent(in), optional :: absent(:)
    character(len=*), intent(in) :: word, names(:)
    integer, pointer :: nowhere
    nowhere => null()
    nowhere = section(1) + len(word) + sized(1, 1) + unsized(1) + rank(ranked) + column(1) + len(names) + backwards(0)
    if (present(absent)) nowhere = 1
  end subroutine
end module

program main
  use shapes
  implicit none
  integer, target :: fixed(3), grid(2, 3), shifted(-2:0)
  integer, allocatable :: heap(:), freed(:), plane(:, :), empty(:), single
  integer, pointer :: row(:), loose(:), xs(:)
  character(len=11) :: greeting
  character(len=:), allocatable :: grown
  character(len=3) :: names(2)
  character(kind=4, len=2) :: wide
  type(point), target :: points(3)
  type(bag) :: full, bare
  logical :: yes
  complex :: wave
  real(16) :: quad
  integer(1) :: tiny(2)
  fixed = [101, 102, 103]
  shifted = [7, 8, 9]
  grid = reshape([11, 21, 12, 22, 13, 23], [2, 3])
  allocate(heap(-1:1), freed(2), plane(0:1, 2), empty(5:1), single)
  deallocate(freed)
  heap = [307, 308, 309]
  plane = reshape([1, 2, 3, 4], [2, 2])
  levels = [0.5, 1.5]
  single = 5
  row => grid(2, :)
  loose => null()
  points = [point(1, 2), point(3, 4), point(5, 6)]
  xs => points%y
  greeting = "hello world"
  grown = "longer"
  names = ["abc", "def"]
  wide = 4_"hi"
  full = bag(1, [4, 5], "tag")
  bare%id = 2
  yes = .true.
  wave = (1.5, -2)
  quad = 0.1_16
  tiny = [65_1, 0_1]
  call show(grid(2, :), greeting(1:5), grid, 3, fixed, grid, xs, names=names, backwards=fixed(3:1:-1))
  if (sum(heap) == tally) stop
end program
