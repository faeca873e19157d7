! Writers that use HDF5's Fortran interface. A failed call ends the program through run.c.
module writers
  use, intrinsic :: iso_c_binding
  use hdf5
  implicit none
  private
  public :: write_matrix_rows, append_matrix_columns

  interface
    subroutine start_clock() bind(c)
    end subroutine
    subroutine stop_clock() bind(c)
    end subroutine
    subroutine note_connector() bind(c)
    end subroutine
  end interface

  integer(hid_t) :: file, dataset
  integer :: status

contains

  ! The dataset is chunked and grows if it starts with no columns.
  subroutine begin(path, rows, columns)
    character(kind=c_char), intent(in) :: path(:)
    integer, intent(in) :: rows, columns
    integer(hsize_t) :: dims(2), limits(2)
    integer(hid_t) :: space, dcpl

    call h5open_f(status)
    call start_clock()
    call h5fcreate_f(transfer(path, repeat(' ', size(path))), H5F_ACC_TRUNC_F, file, status)
    call note_connector()
    call h5pcreate_f(H5P_DATASET_CREATE_F, dcpl, status)
    dims = [rows, columns]
    limits = dims
    if (columns == 0) then
      limits(2) = H5S_UNLIMITED_F
      call h5pset_chunk_f(dcpl, 2, [dims(1), 256_hsize_t], status)
    end if
    call h5screate_simple_f(2, dims, space, status, limits)
    call h5dcreate_f(file, 'matrix', H5T_NATIVE_DOUBLE, space, dataset, status, dcpl)
    call h5sclose_f(space, status)
    call h5pclose_f(dcpl, status)
  end subroutine

  subroutine write_section(start, values)
    integer, intent(in) :: start(2)
    real(c_double), intent(in) :: values(:, :)
    integer(hsize_t) :: count(2)
    integer(hid_t) :: memory, selection

    count = shape(values)
    call h5screate_simple_f(2, count, memory, status)
    call h5dget_space_f(dataset, selection, status)
    call h5sselect_hyperslab_f(selection, H5S_SELECT_SET_F, int(start - 1, hsize_t), count, status)
    call h5dwrite_f(dataset, H5T_NATIVE_DOUBLE, values, count, status, memory, selection)
    call h5sclose_f(selection, status)
    call h5sclose_f(memory, status)
  end subroutine

  subroutine finish()
    call h5dclose_f(dataset, status)
    call h5fclose_f(file, status)
    call stop_clock()
  end subroutine

  subroutine write_matrix_rows(path, path_length, rows, columns, values) bind(c)
    integer(c_int), value :: path_length, rows, columns
    character(kind=c_char), intent(in) :: path(path_length)
    real(c_double), intent(in) :: values(rows, columns)
    integer :: row

    call begin(path, rows, columns)
    do row = 1, rows
      call write_section([row, 1], values(row:row, :))
    end do
    call finish()
  end subroutine

  subroutine append_matrix_columns(path, path_length, rows, columns, values) bind(c)
    integer(c_int), value :: path_length, rows, columns
    character(kind=c_char), intent(in) :: path(path_length)
    real(c_double), intent(in) :: values(rows, columns)
    integer :: column

    call begin(path, rows, 0)
    do column = 1, columns
      call h5dset_extent_f(dataset, int([rows, column], hsize_t), status)
      call write_section([1, column], values(:, column:column))
    end do
    call finish()
  end subroutine
end module
