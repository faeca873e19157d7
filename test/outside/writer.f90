! Writes the way Fortran simulations do: one strided slice or one appended record per call.
program writer
  use hdf5
  implicit none
  integer, parameter :: nx = 96, ny = 80, steps = 300
  integer(hid_t) :: file
  integer :: status

  call h5open_f(status); call check()
  call h5fcreate_f("fortran.h5", H5F_ACC_TRUNC_F, file, status); call check()
  call write_slices("contiguous", H5T_NATIVE_DOUBLE, .false.)
  call write_slices("compressed", H5T_NATIVE_DOUBLE, .true.)
  call write_slices("converted", H5T_IEEE_F32BE, .true.)
  call append_records()
  call h5fclose_f(file, status); call check()
  call h5close_f(status); call check()

contains

  subroutine check()
    if (status /= 0) error stop "an HDF5 call failed"
  end subroutine

  subroutine write_line(dataset, start, count, values)
    integer(hid_t), intent(in) :: dataset
    integer, intent(in) :: start(2), count(2)
    double precision, intent(in) :: values(:)
    integer(hid_t) :: memory, space
    integer(hsize_t) :: length(1)

    length = size(values)
    call h5screate_simple_f(1, length, memory, status); call check()
    call h5dget_space_f(dataset, space, status); call check()
    call h5sselect_hyperslab_f(space, H5S_SELECT_SET_F, int(start, hsize_t), &
                               int(count, hsize_t), status); call check()
    call h5dwrite_f(dataset, H5T_NATIVE_DOUBLE, values, length, status, memory, space); call check()
    call h5sclose_f(space, status); call check()
    call h5sclose_f(memory, status); call check()
  end subroutine

  function create(name, type, dims, maxdims, compressed) result(dataset)
    character(*), intent(in) :: name
    integer(hid_t), intent(in) :: type
    integer(hsize_t), intent(in) :: dims(2), maxdims(2)
    logical, intent(in) :: compressed
    integer(hid_t) :: dataset, space, plist

    call h5screate_simple_f(2, dims, space, status, maxdims); call check()
    call h5pcreate_f(H5P_DATASET_CREATE_F, plist, status); call check()
    if (compressed) then
      call h5pset_chunk_f(plist, 2, [40_hsize_t, 32_hsize_t], status); call check()
      call h5pset_shuffle_f(plist, status); call check()
      call h5pset_deflate_f(plist, 4, status); call check()
    end if
    call h5dcreate_f(file, name, type, space, dataset, status, plist); call check()
    call h5pclose_f(plist, status); call check()
    call h5sclose_f(space, status); call check()
  end function

  subroutine write_slices(name, type, compressed)
    character(*), intent(in) :: name
    integer(hid_t), intent(in) :: type
    logical, intent(in) :: compressed
    integer(hsize_t), parameter :: dims(2) = [nx, ny]
    integer(hid_t) :: dataset
    integer :: i, j

    dataset = create(name, type, dims, dims, compressed)
    do i = nx - 1, 0, -1
      call write_line(dataset, [i, 0], [1, ny], [(i + j / 128d0, j = 1, ny)])
    end do
    call h5dclose_f(dataset, status); call check()
  end subroutine

  subroutine append_records()
    integer(hid_t) :: dataset
    integer :: step, i

    dataset = create("records", H5T_NATIVE_DOUBLE, [integer(hsize_t) :: nx, 0], &
                     [integer(hsize_t) :: nx, H5S_UNLIMITED_F], .true.)
    do step = 1, steps
      call h5dset_extent_f(dataset, [integer(hsize_t) :: nx, step], status); call check()
      call write_line(dataset, [0, step - 1], [nx, 1], [(step * 1000d0 + i, i = 1, nx)])
      call h5dclose_f(dataset, status); call check()
      call h5dopen_f(file, "records", dataset, status); call check()
    end do
    call h5dclose_f(dataset, status); call check()
  end subroutine
end program
